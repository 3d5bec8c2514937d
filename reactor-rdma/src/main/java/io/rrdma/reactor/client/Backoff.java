package io.rrdma.reactor.client;

import io.rrdma.reactor.settings.EndpointSettings;
import io.rrdma.transport.settings.Settings;
import java.util.concurrent.ThreadLocalRandom;

/** Pauses that double, each shortened at random so that clients do not return all at once. */
final class Backoff {
  private final long minNs;
  private final long maxNs;
  private long nextNs;

  Backoff(Settings settings) {
    minNs = settings.get(EndpointSettings.MIN_BACKOFF).toNanos();
    maxNs = settings.get(EndpointSettings.MAX_BACKOFF).toNanos();
    nextNs = minNs;
  }

  private Backoff(Backoff other) {
    minNs = other.minNs;
    maxNs = other.maxNs;
    nextNs = minNs;
  }

  /** Another with the same bounds, at its start. */
  Backoff fresh() {
    return new Backoff(this);
  }

  long nextNs() {
    long pauseNs = nextNs / 2 + ThreadLocalRandom.current().nextLong(nextNs / 2 + 1);
    nextNs = Math.min(2 * nextNs, maxNs);
    return pauseNs;
  }

  /** Less than the first pause. */
  long momentNs() {
    return ThreadLocalRandom.current().nextLong(minNs);
  }

  void reset() {
    nextNs = minNs;
  }
}

package io.rrdma.cli.qualify;

import io.rrdma.transport.Access;
import io.rrdma.transport.OfferResult;
import io.rrdma.transport.Region;
import io.rrdma.transport.RemoteRegion;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** Measures bandwidth, each time after a warm-up of the same length. */
final class StreamTiming {
  /** So many that the few sends at a stream's two ends do not show in its ratios. */
  private static final int FEWEST_SENDS = 1024;

  private static final int FEWEST_READS = 64;
  private static final int READ_BYTES = 64 << 10;
  private static final int READS_AT_ONCE = 16;
  private static final long SEED = 6;

  /** So many messages or reads of so many bytes, and what the client spent on them. */
  record Rate(int bytes, long count, long bytesPerSecond, Odometer.Spent spent) {
    @Nullable Double completionsPerSend() {
      return spent.sends() == 0 ? null : spent.sendCompletions() / (double) spent.sends();
    }
  }

  private final Circuit circuit;
  private final long timeNs;
  private final Odometer odometer = new Odometer();
  private long started;

  StreamTiming(Circuit circuit, Duration time) {
    this.circuit = circuit;
    timeNs = time.toNanos();
  }

  /** Each message fills a send buffer. The time ends when the listener has counted them all. */
  Rate sends() {
    int bytes = circuit.connection.maxClaimBytes();
    UnsafeBuffer message = new UnsafeBuffer(Filling.of(bytes, SEED));
    return measure(
        bytes,
        FEWEST_SENDS,
        () -> circuit.connection.offer(Order.SINK, message, 0, bytes) == OfferResult.ACCEPTED,
        () -> {
          long arrived = circuit.exchange(Order.SINK, new byte[0], Long.class);
          Station.require(
              arrived == started * bytes,
              "%d bytes were sent, and %d arrived".formatted(started * bytes, arrived));
        });
  }

  Rate reads() {
    int bytes = READ_BYTES * READS_AT_ONCE;
    RemoteRegion remote = Visit.grant(circuit, bytes, SEED, Access.READ);
    Region local = circuit.station.allocate(bytes);
    Rate rate =
        measure(
            READ_BYTES,
            FEWEST_READS,
            () -> {
              long at = started % READS_AT_ONCE * READ_BYTES;
              return started - circuit.completed < READS_AT_ONCE
                  && circuit.connection.read(remote, at, local, at, READ_BYTES, 0)
                      == OfferResult.ACCEPTED;
            },
            () -> circuit.await("the last read", () -> circuit.completed == started));
    long wrong = Filling.mismatch(local, SEED);
    Station.require(wrong < 0, "What was read differs at byte " + wrong);
    return rate;
  }

  private Rate measure(int bytes, int fewest, BooleanSupplier start, Runnable drain) {
    var _ = round(bytes, fewest, start, drain);
    return round(bytes, fewest, start, drain);
  }

  private Rate round(int bytes, int fewest, BooleanSupplier start, Runnable drain) {
    Station station = circuit.station;
    BooleanSupplier next = () -> start.getAsBoolean() || circuit.isOver();
    long before = started;
    long limitNs = timeNs + station.timeout.toNanos();
    odometer.mark(station.transport());
    long startNs = System.nanoTime();
    while (System.nanoTime() - startNs < (started - before < fewest ? limitNs : timeNs)) {
      if (!station.within(station.timeout, next) || circuit.isOver()) {
        throw circuit.failure("room to send");
      }
      started++;
    }
    drain.run();
    double seconds = (System.nanoTime() - startNs) / 1e9;
    odometer.mark(station.transport());
    long count = started - before;
    return new Rate(bytes, count, Math.round(count * bytes / seconds), odometer.spent());
  }
}

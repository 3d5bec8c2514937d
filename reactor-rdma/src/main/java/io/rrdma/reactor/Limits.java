package io.rrdma.reactor;

import io.rrdma.transport.quota.Quota;
import io.rrdma.transport.settings.Setting;
import io.rrdma.transport.settings.Settings;
import io.rrdma.verbs.RdmaException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The limits of a server or a client, and how much of the shared ones is used. Only a call that
 * outlives its handler's return, or a frame that has to wait, touches those.
 */
final class Limits {
  final int openCallsPerPeer;
  final long bufferedBytesPerPeer;
  final Quota served;

  /** Messages on their way out, and room that is promised to sources. */
  final Quota unsent;

  /** The requests of open calls. */
  final Quota requestBytes;

  /** The backlogs alone, for the counter. */
  final AtomicLong buffered = new AtomicLong();

  private final Map<String, String> descriptions = new HashMap<>();

  Limits(String prefix, List<Setting<?>> known, Settings settings) {
    openCallsPerPeer = settings.get(EndpointSettings.MAX_OPEN_CALLS_PER_PEER);
    bufferedBytesPerPeer = settings.get(EndpointSettings.MAX_BUFFERED_BYTES_PER_PEER);
    boolean hasTotals = known.contains(EndpointSettings.MAX_OPEN_CALLS);
    served = Quota.of(hasTotals ? settings.get(EndpointSettings.MAX_OPEN_CALLS) : Long.MAX_VALUE);
    long bytes = hasTotals ? settings.get(EndpointSettings.MAX_BUFFERED_BYTES) : Long.MAX_VALUE;
    unsent = Quota.ofHeap(bytes);
    requestBytes = Quota.ofHeap(bytes);
    for (Setting<?> setting : known) {
      if (settings.get(setting) instanceof Number value) {
        descriptions.put(setting.name(), prefix + setting.name() + " (" + value + ")");
      }
    }
  }

  RdmaException reached(Setting<?> limit, String remedy) {
    return new RdmaException(
        RdmaException.Reason.LIMIT_REACHED,
        "The limit " + descriptions.get(limit.name()) + " is reached: " + remedy + ", or raise it");
  }
}

package io.rrdma.reactor.settings;

import io.rrdma.transport.quota.Quota;
import io.rrdma.transport.settings.Setting;
import io.rrdma.transport.settings.Settings;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * The limits of a server or a client, and how much of the shared ones is used. Only a call that
 * outlives its handler's return, or a frame that has to wait, changes those.
 *
 * @param served the calls that are being served
 * @param unsent messages on their way out, and room that is promised to sources
 * @param requestBytes the requests of open calls
 * @param buffered the backlogs and the calls that wait for a place, for the counter
 * @param overflowSlots the new calls that wait beside a shared loop's ring, or null if none is
 *     shared
 * @param descriptions each limit's full name and value, by its short name
 */
public record Limits(
    int openCallsPerPeer,
    long bufferedBytesPerPeer,
    long queueWaitNs,
    Quota served,
    Quota unsent,
    Quota requestBytes,
    AtomicLong buffered,
    @Nullable Quota overflowSlots,
    Map<String, String> descriptions) {

  /** As many as the command ring of a loop of its own would give an endpoint. */
  private static final int OVERFLOW_SLOTS = 16_384;

  public static Limits of(
      String prefix, List<Setting<?>> known, Settings settings, boolean sharesLoops) {
    Map<String, String> descriptions = new HashMap<>();
    for (Setting<?> setting : known) {
      if (settings.get(setting) instanceof Number value) {
        descriptions.put(setting.name(), prefix + setting.name() + " (" + value + ")");
      }
    }
    boolean hasTotals = known.contains(EndpointSettings.MAX_OPEN_CALLS);
    long bytes = hasTotals ? settings.get(EndpointSettings.MAX_BUFFERED_BYTES) : Long.MAX_VALUE;
    return new Limits(
        settings.get(EndpointSettings.MAX_OPEN_CALLS_PER_PEER),
        settings.get(EndpointSettings.MAX_BUFFERED_BYTES_PER_PEER),
        settings.get(EndpointSettings.QUEUE_WAIT).toNanos(),
        Quota.of(hasTotals ? settings.get(EndpointSettings.MAX_OPEN_CALLS) : Long.MAX_VALUE),
        Quota.ofHeap(bytes),
        Quota.ofHeap(bytes),
        new AtomicLong(),
        sharesLoops ? Quota.of(OVERFLOW_SLOTS) : null,
        descriptions);
  }

  public static RdmaException noHeap(@Nullable OutOfMemoryError error) {
    return new RdmaException(
        Reason.LIMIT_REACHED,
        "The heap has no room for a message: raise -Xmx, or send less",
        error);
  }

  public RdmaException reached(Setting<?> limit, String remedy) {
    return new RdmaException(
        Reason.LIMIT_REACHED,
        "The limit " + descriptions.get(limit.name()) + " is reached: " + remedy + ", or raise it");
  }
}

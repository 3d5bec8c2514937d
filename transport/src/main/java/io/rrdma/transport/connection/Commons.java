package io.rrdma.transport.connection;

import io.rrdma.transport.choice.ChoiceLog;
import io.rrdma.transport.config.TransportSettings;
import io.rrdma.transport.memory.Regions;
import io.rrdma.transport.quota.Heap;
import io.rrdma.transport.quota.Quota;

/**
 * What the loops of one transport have in common. Any thread may use it.
 *
 * @param arriving bounds the large messages that are partly received
 * @param unsent bounds the copies of large messages that are partly sent
 * @param kept bounds the messages that the application keeps
 * @param keptOnHeap the part of that for the short ones
 * @param shared bounds the pools in which messages are sent on shm
 * @param handshakes bounds the TLS handshakes that clients have under way
 */
public record Commons(
    TransportSettings settings,
    Regions regions,
    Quota arriving,
    Quota unsent,
    Quota kept,
    Quota keptOnHeap,
    Quota shared,
    Quota handshakes,
    ChoiceLog choices) {
  public static Commons of(TransportSettings settings) {
    Quota kept = Quota.of(settings.maxKeptBytes);
    return new Commons(
        settings,
        new Regions(settings.engineOptions),
        Quota.of(settings.maxReassemblyBytes),
        Quota.of(Heap.BYTES / 8),
        kept,
        kept.part(Heap.BYTES / 4),
        Quota.of(settings.maxSharedBytes),
        Quota.of(settings.maxHandshakes),
        new ChoiceLog());
  }
}

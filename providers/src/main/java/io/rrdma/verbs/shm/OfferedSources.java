package io.rrdma.verbs.shm;

import io.rrdma.verbs.soft.DeviceScheduler;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.agrona.collections.Int2ObjectHashMap;

/**
 * The allocations that this port has asked a peer to map. A write names one only after the peer has
 * said that it did, and the peer keeps it until it is told, so no named write finds its file gone.
 */
final class OfferedSources {
  /** Sends the peer a record about a file, in order with all others. */
  interface Teller {
    void tell(int type, int file);
  }

  private static final long SWEEP_INTERVAL_NS = TimeUnit.SECONDS.toNanos(1);

  private static final class Offer {
    final SharedMemory file;
    boolean mapped;

    Offer(SharedMemory file) {
      this.file = file;
    }
  }

  private final DeviceScheduler scheduler;
  private final ShmRing.Reader reader;
  private final Teller peer;
  private final Int2ObjectHashMap<Offer> offers = new Int2ObjectHashMap<>();
  private boolean watching;

  OfferedSources(DeviceScheduler scheduler, ShmRing.Reader reader, Teller peer) {
    this.scheduler = scheduler;
    this.reader = reader;
    this.peer = peer;
  }

  /** Whether the peer has mapped a file. If it is able to and has not been asked yet, it is now. */
  boolean isMapped(SharedMemory file) {
    Offer offer = offers.get(file.number);
    if (offer == null && reader.flag(Layout.WRITER_MAPS_SOURCES)) {
      offers.put(file.number, new Offer(file));
      peer.tell(Layout.SOURCE_OFFERED, file.number);
      watch();
    }
    return offer != null && offer.mapped;
  }

  void onMapped(int number) {
    Offer offer = offers.get(number);
    if (offer != null) {
      offer.mapped = true;
    }
  }

  void close() {
    offers.clear();
  }

  /** The peer's mapping keeps the pages, so it must hear of a file that has been freed. */
  private void watch() {
    if (!watching && !offers.isEmpty()) {
      watching = true;
      scheduler.later(SWEEP_INTERVAL_NS, this::sweep);
    }
  }

  private void sweep() {
    for (Offer offer : List.copyOf(offers.values())) {
      if (!offer.file.memory().scope().isAlive()) {
        offers.remove(offer.file.number);
        peer.tell(Layout.SOURCE_FREED, offer.file.number);
      }
    }
    watching = false;
    watch();
  }
}

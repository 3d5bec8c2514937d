package io.rrdma.transport.link;

import io.rrdma.verbs.driver.Copies;
import io.rrdma.verbs.engine.SharedFiles;
import io.rrdma.verbs.engine.SharedRing;
import java.util.Objects;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A link through a ring that both ends share. Received sends are read in the ring, and a send whose
 * length is known is written there. One that grows frame by frame does so in a buffer, and is then
 * copied whole: each short store to the ring would wait for a cache line that the peer holds.
 */
public final class RingLink extends BufferLink {
  private static final int SHORT_BYTES = 256;

  private final SharedRing.Source source;
  private final Ledger ledger;
  private @Nullable SharedRing ring;
  private UnsafeBuffer memory = new UnsafeBuffer(0, 0);
  private int unreleased;
  private boolean failed;

  public RingLink(Gear gear, SharedRing.Source source) {
    super(gear, new OwnReceives(gear, 0));
    ledger = gear.ledger();
    this.source = source;
  }

  @Override
  public SharedFiles files() {
    return ring().files();
  }

  @Override
  public long claim(int length) {
    long room = holdsNoBuffer() ? ring().claim(length) : SharedRing.NO_ROOM;
    return room != SharedRing.NO_ROOM ? room : claim();
  }

  @Override
  public void post(int length) {
    if (holdsNoBuffer()) {
      count();
      ring().post();
      if (length > SHORT_BYTES) {
        ring().expectAnother();
      }
    } else {
      super.post(length);
    }
  }

  @Override
  boolean copyOut(long address, int length) {
    long room = ring().claim(length);
    if (room == SharedRing.NO_ROOM) {
      return false;
    }
    Copies.unchecked(address, room, length);
    count();
    ring().post();
    return true;
  }

  @Override
  public int onReceived(long id, int immediate) {
    unreleased++;
    ledger.receiveCompletions++;
    return immediate;
  }

  @Override
  public void onReceiveFailed() {
    failed = true;
  }

  @Override
  public UnsafeBuffer received() {
    ring();
    return memory;
  }

  @Override
  public int release() {
    int count = unreleased;
    if (count > 0) {
      unreleased = 0;
      ring().release(count);
    }
    return count;
  }

  @Override
  public boolean isIdle() {
    return failed && super.isIdle();
  }

  private void count() {
    ledger.sends++;
    ledger.posts++;
  }

  /** The queue pair has it once it is connected, which is before anything is sent or received. */
  private SharedRing ring() {
    if (ring == null) {
      ring = Objects.requireNonNull(source.ring());
      memory = new FixedBuffer(ring.memory());
    }
    return ring;
  }
}

package io.rrdma.transport.link;

import io.rrdma.verbs.driver.Copies;
import io.rrdma.verbs.engine.SharedRing;
import java.util.Objects;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A link whose rooms and received bytes are in a ring that both ends share. Other connections use
 * that ring too, so only a brief claim gets room in it. A send that has to wait does so in a
 * buffer.
 */
public final class RingLink extends BufferLink {
  private final SharedRing.Source source;
  private @Nullable SharedRing ring;
  private UnsafeBuffer memory = new UnsafeBuffer(0, 0);
  private boolean claimedInRing;
  private int unreleased;
  private int lastOffset;
  private boolean failed;

  public RingLink(Gear gear, SharedRing.Source source) {
    super(gear, 0);
    this.source = source;
  }

  @Override
  public long claim(boolean brief) {
    long address = brief && holdsNoBuffer() ? ring().claim() : SharedRing.NO_ROOM;
    claimedInRing = address != SharedRing.NO_ROOM;
    return claimedInRing ? address : super.claim(brief);
  }

  @Override
  public UnsafeBuffer claimed() {
    return claimedInRing ? memory : super.claimed();
  }

  @Override
  public long keep(long address, int length) {
    if (!claimedInRing) {
      return address;
    }
    long buffer = super.claim(false); // It held none, so its own is free.
    Copies.unchecked(address, buffer, length);
    abandon();
    return buffer;
  }

  @Override
  public void abandon() {
    if (claimedInRing) {
      post(0);
    } else {
      super.abandon();
    }
  }

  @Override
  public void post(int length) {
    if (claimedInRing) {
      claimedInRing = false;
      ring().post(length);
    } else {
      super.post(length);
    }
  }

  @Override
  public int onReceived(long id, int immediate) {
    unreleased++;
    lastOffset = immediate;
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
      ring().release(count, lastOffset);
    }
    return count;
  }

  @Override
  public boolean isIdle() {
    return failed && super.isIdle();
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

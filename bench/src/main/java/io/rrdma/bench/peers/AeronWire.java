package io.rrdma.bench.peers;

import io.aeron.ExclusivePublication;
import io.aeron.FragmentAssembler;
import io.aeron.Image;
import io.aeron.Subscription;
import io.aeron.logbuffer.BufferClaim;
import io.aeron.logbuffer.FragmentHandler;
import io.rrdma.bench.subject.Payload;
import io.rrdma.bench.subject.Wire;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * An exclusive publication and a subscription. Messages that fit one frame are claimed in place.
 */
final class AeronWire implements Wire {
  private static final int FRAGMENTS = 1024;

  private final ExclusivePublication publication;
  private final Subscription subscription;
  private final FragmentHandler handler;
  private final Payload payload;
  private final UnsafeBuffer message;
  private final BufferClaim claim = new BufferClaim();
  private final boolean fitsFrame;
  private final Runnable duties;
  private final int dutyMask;
  private final int pauseSpins;
  private @Nullable Image image;
  private int polls;

  /**
   * @param duties the work of the driver and the conductor, which have no threads of their own
   * @param dutyPeriod every how many polls they run, a power of two
   * @param pauseSpins how long to keep off the publisher's cache lines after catching up with it
   */
  AeronWire(
      ExclusivePublication publication,
      Subscription subscription,
      Receiver receiver,
      int size,
      Runnable duties,
      int dutyPeriod,
      int pauseSpins) {
    this.publication = publication;
    this.subscription = subscription;
    this.payload = new Payload(size);
    this.message = payload.newMessage();
    this.fitsFrame = size <= publication.maxPayloadLength();
    FragmentHandler whole =
        (buffer, offset, length, _) -> receiver.onMessage(buffer, offset, length);
    this.handler = fitsFrame ? whole : new FragmentAssembler(whole, size, true);
    this.duties = duties;
    this.dutyMask = dutyPeriod - 1;
    this.pauseSpins = pauseSpins;
  }

  @Override
  public boolean send(long number) {
    if (!fitsFrame) {
      payload.stamp(message, 0, number);
      return accepted(publication.offer(message, 0, payload.size()));
    }
    if (!accepted(publication.tryClaim(payload.size(), claim))) {
      return false;
    }
    payload.write(claim.buffer(), claim.offset(), number);
    claim.commit();
    return true;
  }

  @Override
  public boolean echo(DirectBuffer buffer, int offset, int length) {
    return publication.offer(buffer, offset, length) > 0;
  }

  @Override
  public void poll() {
    if ((polls++ & dutyMask) == 0) {
      duties.run();
    }
    if (image == null) {
      image = subscription.hasNoImages() ? null : subscription.imageAtIndex(0);
    } else if (image.poll(handler, FRAGMENTS) < FRAGMENTS) {
      for (int i = 0; i < pauseSpins; i++) {
        Thread.onSpinWait();
      }
    }
  }

  /** The driver is what moves a publication's limit. */
  private boolean accepted(long position) {
    if (position < 0) {
      duties.run();
    }
    return position > 0;
  }
}

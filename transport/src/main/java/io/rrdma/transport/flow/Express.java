package io.rrdma.transport.flow;

import io.rrdma.transport.frame.Frames;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.driver.Copies;
import io.rrdma.verbs.engine.InlineSender;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Sends a turn's first message at once and inline, for as long as the connection sends one message
 * a turn. Such a message has nothing to share a buffer with, and someone is waiting for it.
 */
public final class Express {
  private static final int HEADERS = Frames.SEND_HEADER_BYTES + Frames.HEADER_BYTES;

  private final SendQueue queue;
  private final Credits credits;
  private final QueuePair queuePair;
  private @Nullable InlineSender sender;

  /** Whether the last turn that sent anything sent one frame. */
  private boolean lone;

  /** The queue's count of items at the end of the last turn. */
  private long itemsBefore;

  /**
   * Holds {@link #itemsBefore} if the way is free, so that the first item of any kind ends that.
   */
  private long freeAt = -1;

  private boolean sent;

  public Express(SendQueue queue, Credits credits, QueuePair queuePair) {
    this.queue = queue;
    this.credits = credits;
    this.queuePair = queuePair;
  }

  public boolean isFree() {
    return freeAt == queue.items();
  }

  /**
   * Sends a message that fits a buffer, from a range that the caller has checked, after {@link
   * #isFree}. Returns false if it must be queued after all.
   *
   * <p>With its assertions this is too long to be inlined, and must stay so: see OutOfLineTest.
   */
  public boolean trySend(int stream, DirectBuffer source, int offset, int length) {
    assert isFree() && !sent : "Not the turn's first item: " + queue.items() + ", " + freeAt;
    assert queue.isDrained() : "A frame or a write would be overtaken: " + queue + ", " + stream;
    assert credits.canSend() : "The peer may have no receive for this: " + credits + ", " + stream;
    assert length >= 0 && length <= queue.maxBody() : length + " bytes exceed " + queue.maxBody();
    assert offset >= 0 && length <= source.capacity() - offset
        : length + " bytes at " + offset + " exceed the source's " + source.capacity();
    assert sender != null && lone
        : "Queue pair " + queuePair.number() + " takes nothing inline: " + queuePair.config();
    InlineSender inline = sender;
    if (inline == null || HEADERS + length < Frames.MIN_SEND_BYTES) {
      return false;
    }
    long send = inline.claim(HEADERS + length);
    if (send == InlineSender.NO_ROOM) {
      return false;
    }
    Copies.unchecked(source, offset, send + HEADERS, length);
    Frames.putHeader(send + Frames.SEND_HEADER_BYTES, Frames.MESSAGE, stream, length);
    Frames.putCredits(send, credits.owed());
    inline.commit();
    credits.spend();
    freeAt = -1;
    sent = true;
    return true;
  }

  /** Whether a message has left this way since {@link #endTurn}. */
  public boolean hasSent() {
    return sent;
  }

  /**
   * Decides about the next turn, once everything that could be posted is.
   *
   * @param clear whether nothing outside the queue waits to be sent
   */
  public void endTurn(boolean clear) {
    long items = queue.items() - itemsBefore + (sent ? 1 : 0);
    itemsBefore = queue.items();
    sent = false;
    if (items != 0) {
      lone = items == 1;
    }
    if (sender == null && lone && queuePair instanceof InlineSender.Source source) {
      sender = source.inlineSender();
    }
    boolean free = lone && sender != null && clear && queue.isDrained() && credits.canSend();
    freeAt = free ? itemsBefore : -1;
  }
}

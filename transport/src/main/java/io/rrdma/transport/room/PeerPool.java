package io.rrdma.transport.room;

import io.rrdma.transport.link.FixedBuffer;
import io.rrdma.transport.quota.Quota;
import io.rrdma.verbs.engine.Pages;
import java.util.concurrent.atomic.AtomicInteger;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * The receiver's end of a pool. It stays mapped until its sender has left it and the last kept
 * message has come back.
 */
public final class PeerPool implements Lender {
  // What each user adds to the sum.
  private static final int CONNECTION = 1;
  private static final int LOAN = 2;

  public final UnsafeBuffer bytes;
  private final Pages pages;
  private final Quota kept;
  private final Runnable speakSoon;

  /** The sum of its users. */
  private final AtomicInteger users = new AtomicInteger(CONNECTION);

  /** The offset of a kept message whose handler still runs, negated once its loan has ended. */
  private final AtomicInteger shown = new AtomicInteger();

  /**
   * Takes a pool that was just mapped.
   *
   * @param kept is charged with the whole pool while it has loans, since any one may come to hold
   *     it
   * @param speakSoon makes the connection send something, from any thread
   */
  public PeerPool(Pages pages, Quota kept, Runnable speakSoon) {
    this.pages = pages;
    this.kept = kept;
    this.speakSoon = speakSoon;
    bytes = new FixedBuffer(pages.memory().asByteBuffer());
  }

  /** Whether memory of this size can be a pool. */
  public static boolean isPlausible(long size) {
    return size > PoolLayout.FIRST_SLOT && size <= Integer.MAX_VALUE;
  }

  public boolean holds(int offset, int length) {
    return offset >= PoolLayout.FIRST_SLOT + PoolLayout.RECEIPT_BYTES
        && offset % PoolLayout.RECEIPT_BYTES == 0
        && length <= bytes.capacity() - offset;
  }

  /** Lets the sender use the pool. This and the next return whether it waits to hear of that. */
  public boolean attach() {
    bytes.putIntVolatile(PoolLayout.ATTACHED, 1);
    return takeWaiting();
  }

  public boolean giveBack(int offset, long ticket) {
    bytes.putLongVolatile(offset - PoolLayout.RECEIPT_BYTES, ticket);
    return takeWaiting();
  }

  /** What the budget would be charged with if a message were kept now. */
  public int bytesToKeep() {
    return users.get() < LOAN ? bytes.capacity() : 0;
  }

  /** Keeps a message until {@link #onLoanEnded}. */
  public void keep(int offset, long ticket) {
    if (users.getAndAdd(LOAN) < LOAN) {
      kept.add(bytes.capacity());
    }
    shown.set(offset);
    if (giveBack(offset, ticket | PoolLayout.KEPT)) {
      speakSoon.run();
    }
  }

  /** The handler of a kept message has returned. Returns whether its loan has ended already. */
  public boolean onHandled() {
    return shown.getAndSet(0) < 0;
  }

  @Override
  public void onLoanEnded(int offset, long ticket) {
    boolean awaited = !shown.compareAndSet(offset, -offset) && giveBack(offset, ticket);
    int left = users.addAndGet(-LOAN);
    if (left < LOAN) {
      kept.add(-bytes.capacity());
    }
    if (left == 0) {
      pages.free();
    } else if (awaited && (left & CONNECTION) != 0) {
      speakSoon.run();
    }
  }

  /** The connection will read no more messages here. Call it once. */
  public void leave() {
    if (users.addAndGet(-CONNECTION) == 0) {
      pages.free();
    }
  }

  private boolean takeWaiting() {
    // Reading first leaves the cache line shared while the flag is clear.
    return bytes.getIntVolatile(PoolLayout.WAITING) != 0
        && bytes.getAndSetInt(PoolLayout.WAITING, 0) != 0;
  }
}

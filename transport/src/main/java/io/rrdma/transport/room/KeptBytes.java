package io.rrdma.transport.room;

import io.rrdma.transport.quota.Quota;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** The buffer of an application's loan, and what it must give back. */
public final class KeptBytes extends UnsafeBuffer {
  private static final byte[] NONE = {};

  /** Holds the loan while a thread ends it, so that it is not used again too early. */
  private static final Lender ENDING = (_, _) -> {};

  private final AtomicReference<@Nullable Lender> lender = new AtomicReference<>();
  private @Nullable Quota quota;
  private int chargedBytes;
  private int slot;
  private long ticket;

  public KeptBytes() {
    super(NONE);
  }

  public boolean isHeld() {
    return lender.get() != null;
  }

  /** Starts a loan of the range that this buffer wraps. */
  public void hold(Lender from, int slot, long ticket, Quota quota, int chargedBytes) {
    this.slot = slot;
    this.ticket = ticket;
    this.quota = quota;
    this.chargedBytes = chargedBytes;
    quota.add(chargedBytes);
    lender.set(from);
  }

  /** Of threads that call at once, one ends the loan. */
  @SuppressWarnings("ReferenceEquality")
  public void release() {
    Lender from = lender.get();
    if (from == null || from == ENDING || !lender.compareAndSet(from, ENDING)) {
      return;
    }
    // Wrapping other memory could give a thread that still reads one half of each address.
    capacity = 0;
    int endedSlot = slot;
    long endedTicket = ticket;
    Objects.requireNonNull(quota).add(-chargedBytes);
    lender.setRelease(null);
    from.onLoanEnded(endedSlot, endedTicket);
  }
}

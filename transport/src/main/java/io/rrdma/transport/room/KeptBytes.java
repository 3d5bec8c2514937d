package io.rrdma.transport.room;

import io.rrdma.transport.quota.Quota;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** The buffer of an application's loan, and what it must give back. */
public final class KeptBytes extends UnsafeBuffer {
  private static final byte[] NONE = {};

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
  public void release() {
    Lender from = lender.getAndSet(null);
    if (from != null) {
      wrap(NONE);
      Objects.requireNonNull(quota).add(-chargedBytes);
      from.onLoanEnded(slot, ticket);
    }
  }
}

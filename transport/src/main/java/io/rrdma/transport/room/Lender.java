package io.rrdma.transport.room;

/** Owns the memory of a message that the application keeps. */
public interface Lender {
  /** Takes the message at this offset back. Any thread may call. */
  void onLoanEnded(int offset, long ticket);
}

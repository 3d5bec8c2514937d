package io.rrdma.transport;

import io.rrdma.testing.Await;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.agrona.DirectBuffer;

/** An end that keeps every message. One that it may not keep is among its {@link #messages}. */
class KeepingProbe extends Probe {
  final Queue<Loan> loans = new ConcurrentLinkedQueue<>();

  /** How many loans have shown the very memory that the handler was shown. */
  final AtomicInteger inPlace = new AtomicInteger();

  static byte[] contentOf(DirectBuffer buffer) {
    byte[] bytes = new byte[buffer.capacity()];
    buffer.getBytes(0, bytes);
    return bytes;
  }

  Loan nextLoan() {
    Await.until("a message is kept", () -> !loans.isEmpty());
    return loans.remove();
  }

  /** Waits until the next message is kept or refused, and returns null for the second. */
  Loan nextLoanOrNone() {
    Await.until("a message comes", () -> !loans.isEmpty() || !messages.isEmpty());
    return loans.poll();
  }

  @Override
  @SuppressWarnings("ReferenceEquality")
  public void onMessage(Connection c, int stream, DirectBuffer buffer, int offset, int length) {
    Loan loan = new Loan();
    if (!c.keep(buffer, offset, length, loan)) {
      super.onMessage(c, stream, buffer, offset, length);
      return;
    }
    if (loan.buffer().byteArray() == buffer.byteArray()
        && loan.buffer().addressOffset() == buffer.addressOffset() + offset) {
      inPlace.incrementAndGet();
    }
    loans.add(loan);
  }
}

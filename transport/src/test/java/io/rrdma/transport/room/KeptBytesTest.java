package io.rrdma.transport.room;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import io.rrdma.testing.Await;
import io.rrdma.transport.quota.Quota;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class KeptBytesTest {
  private final KeptBytes loan = new KeptBytes();
  private final Quota quota = Quota.of(1);

  @Test
  void aLoanThatNoLongerSaysItIsHeldCanBeUsedAgainAtOnce() {
    int count = 20_000;
    byte[] message = new byte[8];
    AtomicInteger ended = new AtomicInteger();
    AtomicInteger misplaced = new AtomicInteger();
    Lender lender = (slot, _) -> misplaced.addAndGet(slot == ended.getAndIncrement() ? 0 : 1);
    AtomicBoolean done = new AtomicBoolean();
    Thread releaser =
        Thread.ofPlatform()
            .daemon()
            .start(
                () -> {
                  while (!done.get()) {
                    loan.release();
                    Thread.yield();
                  }
                });
    try {
      // Two threads that share a core with others take turns seldom, and so get fewer tries.
      long endNs = System.nanoTime() + 500_000_000;
      for (int i = 0; i < count && System.nanoTime() - endNs < 0; i++) {
        loan.wrap(message);
        loan.hold(lender, i, 0, quota, i);
        for (int spins = 0; spins < 10_000 && loan.isHeld(); spins++) {
          Thread.onSpinWait();
        }
        Await.until("it is released", () -> !loan.isHeld());
      }
    } finally {
      done.set(true);
    }
    Await.until("the releases have ended", () -> !releaser.isAlive());
    assertEquals(0, misplaced.get());
    assertEquals(0, quota.used());
  }

  /** A reader that has passed its check of bounds then puts the array and the address together. */
  @Test
  void aReleaseLeavesAReaderOnAnotherThreadAValidAddress() {
    loan.wrap(ByteBuffer.allocateDirect(8));
    long address = loan.addressOffset();
    loan.hold((_, _) -> {}, 0, 0, quota, 1);
    loan.release();
    assertEquals(0, loan.capacity());
    assertNull(loan.byteArray());
    assertEquals(address, loan.addressOffset());
  }
}

package io.rrdma.transport.quota;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.cm.Address;
import org.junit.jupiter.api.Test;

class QuotaTest {
  private static final Address FIRST = Address.parse("iwarp://127.0.0.1:1");
  private static final Address SECOND = Address.parse("iwarp://127.0.0.2:1");

  @Test
  void aHostThatOvershootsStillLeavesATenth() {
    Quota total = Quota.of(100);
    Quota greedy = total.hostPart(FIRST);
    greedy.add(500);
    assertTrue(greedy.isFull());
    assertTrue(total.hostPart(SECOND).fits(10));
    assertSame(greedy, total.hostPart(Address.parse("rdma://127.0.0.1:2")));
    greedy.add(-500);
    assertEquals(0, total.used());
  }

  @Test
  void allQuotasOfBytesTogetherStayWithinTheHeap() {
    Quota one = Quota.ofHeap(Heap.BYTES / 2).hostPart(FIRST);
    Quota another = Quota.ofHeap(Heap.BYTES / 2);
    one.add(Heap.BYTES / 2);
    try {
      assertTrue(another.hostPart(FIRST).fits(Heap.BYTES / 8));
      assertFalse(another.hostPart(FIRST).fitsHeap(Heap.BYTES / 8));
      assertTrue(another.hostPart(SECOND).fitsHeap(Heap.BYTES / 8));
      assertFalse(another.hostPart(SECOND).fitsHeap(Heap.BYTES / 4));
    } finally {
      one.add(-Heap.BYTES / 2);
    }
  }
}

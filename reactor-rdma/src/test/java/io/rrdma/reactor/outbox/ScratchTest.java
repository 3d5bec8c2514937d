package io.rrdma.reactor.outbox;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotSame;
import static org.junit.jupiter.api.Assertions.assertSame;

import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;
import org.agrona.ExpandableArrayBuffer;
import org.junit.jupiter.api.Test;

class ScratchTest {
  @Test
  void largeFramesThatAreLentOutOneAfterAnotherNeedTwoBuffersInAll() {
    Scratch scratch = new Scratch();
    Set<ExpandableArrayBuffer> standIns = Collections.newSetFromMap(new IdentityHashMap<>());
    ExpandableArrayBuffer large = scratch.borrow();
    large.checkLimit(1 << 20);
    for (int i = 0; i < 4; i++) {
      scratch.giveUp(large);
      ExpandableArrayBuffer standIn = scratch.borrow();
      assertNotSame(large, standIn);
      standIns.add(standIn);
      scratch.giveBack(standIn);
      scratch.recycle(large);
      assertSame(large, scratch.borrow());
    }
    assertEquals(1, standIns.size());
  }
}

package io.rrdma.transport.poll;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.Test;

class IdlerTest {
  private static final long SLICE_NS = 3_000_000;

  private final Idler idler = new Idler(250_000);

  /** An hour ahead, so that the real yield of {@link #sleepsEarly} seems fast. */
  private final long nowNs = System.nanoTime() + 3_600_000_000_000L;

  @Test
  void aLonePauseOfTheMachineLeavesTheThreadYielding() {
    yieldFast(1000);
    idler.onYielded(nowNs, SLICE_NS);
    assertFalse(sleepsEarly());
  }

  @Test
  void aNeighbourThatKeepsTakingTheCoreSendsTheThreadToSleep() {
    yieldFast(1000);
    idler.onYielded(nowNs, SLICE_NS);
    yieldFast(10);
    idler.onYielded(nowNs, SLICE_NS);
    assertTrue(sleepsEarly());
  }

  @Test
  void aHandOverLeavesOutTheSpin() {
    idler.onYielded(nowNs, SLICE_NS); // With yields banned, the end of the spin shows as sleep.
    idler.onHandOver();
    assertTrue(idler.idle(nowNs + SLICE_NS));
  }

  @Test
  void aTaskAfterAHandOverPutsTheSpinBack() {
    idler.onYielded(nowNs, SLICE_NS);
    idler.onHandOver();
    idler.onTasks();
    assertTrue(sleepsEarly());
  }

  private void yieldFast(int times) {
    for (int i = 0; i < times; i++) {
      idler.onYielded(nowNs, 500);
    }
  }

  private boolean sleepsEarly() {
    assertFalse(idler.idle(nowNs + SLICE_NS));
    return idler.idle(nowNs + SLICE_NS + 20_000);
  }
}

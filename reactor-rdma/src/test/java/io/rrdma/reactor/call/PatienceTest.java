package io.rrdma.reactor.call;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PatienceTest {
  private static final long QUICK_NS = 30_000;
  private static final long SLICE_NS = 3_000_000;

  private final Patience patience = new Patience();
  private long nowNs = System.nanoTime();

  @Test
  void aThreadOnAFreeCoreGivesUpSoonerThanOneThatSharesItsCore() {
    assertTrue(Patience.lasts(90_000, 200));
    assertFalse(Patience.lasts(110_000, 200));
    assertTrue(Patience.lasts(300_000, 2));
    assertFalse(Patience.lasts(SLICE_NS, 1));
  }

  @Test
  void slowCallsAreWaitedForAwakeEverMoreRarelyUpToALimit() {
    List<Integer> skipped =
        IntStream.range(0, 11).mapToObj(_ -> skippedAfter(100_000, false)).toList();
    assertEquals(List.of(0, 1, 3, 7, 15, 31, 63, 127, 255, 256, 256), skipped);
  }

  @Test
  void anAnswerThatIsSeenATimeSliceLateIsAMiss() {
    skippedAfter(SLICE_NS, true);
    assertEquals(1, skippedAfter(SLICE_NS, true));
  }

  @Test
  void aFewHitsBetweenMissesDoNotHideABusyCore() {
    int skipped = 0;
    for (int i = 0; i < 10_000; i++) {
      skipped = i % 2 == 0 ? skippedAfter(QUICK_NS, true) : skippedAfter(SLICE_NS, true);
    }
    assertTrue(skipped > Patience.MOST_SKIPPED * 9 / 10, skipped + " skipped");
  }

  @Test
  void quickCallsMakeUpForEarlierMisses() {
    for (int i = 0; i < 20; i++) {
      skippedAfter(SLICE_NS, false);
    }
    for (int i = 0; i < 400; i++) {
      assertEquals(0, skippedAfter(QUICK_NS, true));
    }
    assertEquals(0, skippedAfter(SLICE_NS, false));
  }

  @Test
  void onePauseThatHoldsUpManyThreadsIsOneMiss() {
    for (int thread = 0; thread < 64; thread++) {
      patience.onStayedAwake(nowNs + thread, SLICE_NS, true);
    }
    assertTrue(patience.staysAwake());
  }

  private int skippedAfter(long waitedNs, boolean answered) {
    patience.onStayedAwake(nowNs, waitedNs, answered);
    nowNs += waitedNs;
    int skipped = 0;
    while (!patience.staysAwake()) {
      skipped++;
    }
    return skipped;
  }
}

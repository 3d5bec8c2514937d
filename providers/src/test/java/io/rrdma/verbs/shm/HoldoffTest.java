package io.rrdma.verbs.shm;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.Test;

class HoldoffTest {
  private final Holdoff holdoff = new Holdoff();

  @Test
  void theWaitFollowsARegularAnswerUpAndDown() {
    for (int answerSteps : new int[] {300, 100, 0}) {
      exchange(1000, answerSteps);
      assertEquals(answerSteps, holdoff.steps(), 4);
    }
  }

  @Test
  void slowAnswersCostASendAboutSevenStepsOfWaiting() {
    int sends = 10 * Holdoff.REST;
    assertEquals(7, (double) exchange(sends, 10 * Holdoff.MAX_STEPS) / sends, 0.5);
    exchange(Holdoff.REST + 1000, 200);
    assertEquals(200, holdoff.steps(), 4);
  }

  /** Returns the sum of the waits. */
  private long exchange(int sends, int answerSteps) {
    long sum = 0;
    for (int i = 0; i < sends; i++) {
      if (holdoff.onSent()) {
        assertTrue(holdoff.steps() <= Holdoff.MAX_STEPS);
        assertEquals(0, holdoff.await());
        sum += holdoff.steps();
        holdoff.onLook(holdoff.steps() >= answerSteps);
      }
    }
    return sum;
  }
}

package io.rrdma.verbs.shm;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.Test;

class HoldoffTest {
  private final Holdoff holdoff = new Holdoff();

  @Test
  void theWaitFollowsARegularAnswerUpAndDown() {
    for (int answerNs : new int[] {300, 100, 0}) {
      exchange(1000, answerNs);
      assertEquals(answerNs, holdoff.waitNs(), 4);
    }
  }

  @Test
  void slowAnswersCostASendAboutFiveNanosecondsOfWaiting() {
    int sends = 10 * Holdoff.REST;
    assertEquals(5, (double) exchange(sends, 10 * Holdoff.MAX_NS) / sends, 0.5);
    exchange(Holdoff.REST + 1000, 200);
    assertEquals(200, holdoff.waitNs(), 4);
  }

  /** Returns the sum of the waits. */
  private long exchange(int sends, int answerNs) {
    long sumNs = 0;
    for (int i = 0; i < sends; i++) {
      if (holdoff.onSent()) {
        assertTrue(holdoff.waitNs() <= Holdoff.MAX_NS);
        sumNs += holdoff.waitNs();
        holdoff.onLook(holdoff.waitNs() >= answerNs);
      }
    }
    return sumNs;
  }
}

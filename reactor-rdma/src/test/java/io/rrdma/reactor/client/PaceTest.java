package io.rrdma.reactor.client;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Three replicas on a simulated clock, whose times vary by half in each direction. */
class PaceTest {
  private static final int CALLS = 20_000;

  private record Open(int replica, long tookNs, long endNs) {}

  private final Random random = new Random(1);
  private final Pace[] paces = {new Pace(), new Pace(), new Pace()};

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 4, 8, 32, 256})
  void aReplicaThatIsTenTimesSlowerGetsUnderATenthAndItsShareBackOnceItRecovers(int callers) {
    double slow = shares(callers, 1000, 1000, 10_000)[2];
    assertTrue(slow > 0 && slow < 0.07, "its share is " + slow);

    for (double share : shares(callers, 1000, 1000, 1000)) {
      assertEquals(1 / 3.0, share, 0.03);
    }
  }

  @Test
  void openCallsAloneDecideBetweenReplicasThatAreAlike() {
    answer(paces[0], 1900);
    answer(paces[1], 1000);
    assertTrue(paces[0].beats(3, paces[1], 4));
    assertTrue(paces[1].beats(3, paces[0], 4));
    assertEquals(false, paces[1].beats(5, paces[0], 4));
  }

  @Test
  void quickFailuresDoNotMakeAReplicaLookFast() {
    paces[0].onUnanswered(1);
    answer(paces[0], 10_000);
    answer(paces[1], 1000);
    for (int i = 0; i < 100; i++) {
      paces[0].onUnanswered(1);
    }
    assertEquals(false, paces[0].beats(0, paces[1], 0));
  }

  private static void answer(Pace pace, long tookNs) {
    for (int i = 0; i < 3; i++) {
      pace.onAnswered(tookNs);
    }
  }

  private double[] shares(int callers, long... typicalNs) {
    Queue<Open> open = new PriorityQueue<>(Comparator.comparingLong(Open::endNs));
    int[] loads = new int[3];
    double[] shares = new double[3];
    long nowNs = 0;
    for (int call = 0; call < CALLS; call++) {
      if (open.size() == callers) {
        Open done = open.remove();
        nowNs = done.endNs;
        loads[done.replica]--;
        paces[done.replica].onAnswered(done.tookNs);
      }
      int one = random.nextInt(3);
      int other = (one + 1 + random.nextInt(2)) % 3;
      int chosen = paces[one].beats(loads[one], paces[other], loads[other]) ? one : other;
      long tookNs = (long) (typicalNs[chosen] * (0.5 + random.nextDouble()));
      open.add(new Open(chosen, tookNs, nowNs + tookNs));
      loads[chosen]++;
      shares[chosen] += 1.0 / CALLS;
    }
    return shares;
  }
}

package io.rrdma.transport.loop;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import io.rrdma.verbs.report.ErrorLog;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.III_Result;
import org.openjdk.jcstress.infra.results.II_Result;

public final class CommandRingRaces {
  private CommandRingRaces() {}

  @JCStressTest
  @Outcome(
      id = {"1, 1", "0, 0"},
      expect = ACCEPTABLE,
      desc = "A task runs exactly if it was accepted")
  @State
  public static class OfferAgainstClose {
    private final CommandRing ring = new CommandRing(2, new ErrorLog(CommandRing.class));
    private int runs;

    @Actor
    public void producer(II_Result result) {
      result.r1 = ring.offer(() -> runs++) ? 1 : 0;
    }

    @Actor
    public void consumer(II_Result result) {
      ring.close();
      result.r2 = runs;
    }
  }

  @JCStressTest
  @Outcome(
      id = {"1, 0, 1", "0, 1, 10"},
      expect = ACCEPTABLE,
      desc = "One gets the slot, and its task runs")
  @State
  public static class TwoOffersForTheLastSlot {
    private final CommandRing ring = new CommandRing(1, new ErrorLog(CommandRing.class));
    private int sum;

    @Actor
    public void first(III_Result result) {
      result.r1 = ring.offer(() -> sum += 1) ? 1 : 0;
    }

    @Actor
    public void second(III_Result result) {
      result.r2 = ring.offer(() -> sum += 10) ? 1 : 0;
    }

    @Arbiter
    public void consumer(III_Result result) {
      ring.drain();
      result.r3 = sum;
    }
  }
}

package io.rrdma.transport.flow;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.III_Result;

@JCStressTest
@Outcome(
    id = {"1, 0, 60", "0, 1, 70"},
    expect = ACCEPTABLE,
    desc = "One of the two fits")
@State
public class ReassemblyLimitRaces {
  private final ReassemblyLimit limit = new ReassemblyLimit(100);

  @Actor
  public void first(III_Result result) {
    result.r1 = limit.tryTake(60) ? 1 : 0;
  }

  @Actor
  public void second(III_Result result) {
    result.r2 = limit.tryTake(70) ? 1 : 0;
  }

  @Arbiter
  public void used(III_Result result) {
    result.r3 = (int) limit.usedBytes();
  }
}

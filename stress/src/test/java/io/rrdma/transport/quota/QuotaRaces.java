package io.rrdma.transport.quota;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.JJ_Result;

@JCStressTest
@Outcome(id = "60, 60", expect = ACCEPTABLE, desc = "The whole is right after a part has overshot")
@State
public class QuotaRaces {
  private final Quota whole = Quota.of(1000);
  private final Quota part = whole.part(100);

  @Actor
  public void keeps() {
    part.add(60);
  }

  @Actor
  public void givesBack() {
    part.add(70);
    part.add(-70);
  }

  @Arbiter
  public void used(JJ_Result result) {
    result.r1 = part.used();
    result.r2 = whole.used();
  }
}

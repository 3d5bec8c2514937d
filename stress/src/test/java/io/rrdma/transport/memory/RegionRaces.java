package io.rrdma.transport.memory;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import io.rrdma.verbs.RdmaException;
import java.lang.foreign.MemorySegment;
import java.util.HashSet;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.II_Result;

@JCStressTest
@Outcome(id = "1, 0", expect = ACCEPTABLE, desc = "The operation has the region, which stays")
@Outcome(id = "0, 1", expect = ACCEPTABLE, desc = "The region is freed, and the operation refused")
@State
public class RegionRaces {
  private int frees;
  private final LocalRegion region =
      new LocalRegion(new HashSet<>(), MemorySegment.NULL, null, () -> frees++);

  @Actor
  public void operation(II_Result result) {
    try {
      region.acquire();
      result.r1 = 1;
    } catch (RdmaException closed) {
      result.r1 = 0;
    }
  }

  @Actor
  public void closer(II_Result result) {
    try {
      region.close();
      result.r2 = frees;
    } catch (RdmaException inUse) {
      result.r2 = -frees;
    }
  }
}

package io.rrdma.verbs.ffi;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import io.rrdma.verbs.RdmaException;
import java.util.List;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.II_Result;

@JCStressTest
@Outcome(id = "1, 1", expect = ACCEPTABLE, desc = "The call is over before the object is freed")
@Outcome(id = "0, 0", expect = ACCEPTABLE, desc = "The call is refused")
@State
public class GateRaces {
  private int calls;
  private int callsAtFree;

  private final Handle handle =
      Handle.create(
          "object",
          List.of(),
          () -> 1,
          _ -> {
            callsAtFree = calls;
            return new Result(0, 0);
          });

  private final Gate gate = handle.newGate();

  @Actor
  public void caller(II_Result result) {
    try {
      gate.enter();
      result.r1 = ++calls;
      gate.leave();
    } catch (RdmaException closed) {
      result.r1 = 0;
    }
  }

  @Actor
  public void closer(II_Result result) {
    handle.close();
    result.r2 = callsAtFree;
  }
}

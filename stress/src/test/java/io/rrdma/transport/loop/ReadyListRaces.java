package io.rrdma.transport.loop;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import io.rrdma.verbs.report.ErrorLog;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.III_Result;
import org.openjdk.jcstress.infra.results.I_Result;

public final class ReadyListRaces {
  private ReadyListRaces() {}

  private static final class Task extends ReadyTask {
    int stored;
    int seen;
    int runs;

    @Override
    protected void onReady() {
      seen = stored;
      runs++;
    }
  }

  @JCStressTest
  @Outcome(id = "1", expect = ACCEPTABLE, desc = "Some run sees what was stored before the push")
  @State
  public static class PushAgainstUnlink {
    private final ReadyList list = new ReadyList(new ErrorLog(ReadyList.class));
    private final Task task = new Task();

    public PushAgainstUnlink() {
      list.push(task);
    }

    @Actor
    public void producer() {
      task.stored = 1;
      list.push(task);
    }

    @Actor
    public void consumer() {
      list.run();
    }

    @Arbiter
    public void nextTurn(I_Result result) {
      list.run();
      result.r1 = task.seen;
    }
  }

  @JCStressTest
  @Outcome(id = "1, 1, 1", expect = ACCEPTABLE, desc = "Each task is linked once")
  @State
  public static class TwoProducers {
    private final ReadyList list = new ReadyList(new ErrorLog(ReadyList.class));
    private final Task firsts = new Task();
    private final Task seconds = new Task();
    private final Task shared = new Task();

    @Actor
    public void first() {
      list.push(firsts);
      list.push(shared);
    }

    @Actor
    public void second() {
      list.push(shared);
      list.push(seconds);
    }

    @Arbiter
    public void consumer(III_Result result) {
      list.run();
      result.r1 = firsts.runs;
      result.r2 = seconds.runs;
      result.r3 = shared.runs;
    }
  }
}

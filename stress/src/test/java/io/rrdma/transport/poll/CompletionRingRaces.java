package io.rrdma.transport.poll;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import io.rrdma.verbs.Completion;
import io.rrdma.verbs.CompletionQueue;
import io.rrdma.verbs.report.ErrorLog;
import java.lang.reflect.Proxy;
import java.util.function.Consumer;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.II_Result;

@JCStressTest
@Outcome(
    id = {"0, 2", "2, 2"},
    expect = ACCEPTABLE,
    desc = "A batch is seen whole or not yet")
@State
public class CompletionRingRaces implements Agenda.Work {
  private static final int LENGTH = 64;
  private static final long ID = WorkId.of(WorkId.owner(1, 0), WorkId.SEND, 7);
  private static final int OFFSET = 4096;

  private static final Completion COMPLETION =
      (Completion)
          Proxy.newProxyInstance(
              Completion.class.getClassLoader(),
              new Class<?>[] {Completion.class},
              (_, method, _) ->
                  switch (method.getName()) {
                    case "id" -> (Object) ID;
                    case "length", "queuePair" -> (Object) LENGTH;
                    case "immediate" -> (Object) OFFSET;
                    default -> Completion.Status.FLUSHED;
                  });

  /** Gives two completions at each poll. */
  @SuppressWarnings("unchecked")
  private static final CompletionQueue QUEUE =
      (CompletionQueue)
          Proxy.newProxyInstance(
              CompletionQueue.class.getClassLoader(),
              new Class<?>[] {CompletionQueue.class},
              (_, _, arguments) -> {
                ((Consumer<Completion>) arguments[0]).accept(COMPLETION);
                ((Consumer<Completion>) arguments[0]).accept(COMPLETION);
                return 2;
              });

  private final CompletionRing ring;

  @SuppressWarnings("this-escape")
  public CompletionRingRaces() {
    ErrorLog errors = new ErrorLog(CompletionRing.class);
    Agendas agendas = new Agendas(errors);
    agendas.add().assign(this);
    ring = new CompletionRing(agendas, errors);
    ring.watch(QUEUE, _ -> {});
  }

  @Actor
  public void poller() {
    ring.fill();
  }

  @Actor
  public void drainer(II_Result result) {
    result.r1 = ring.drain();
  }

  @Arbiter
  public void nextTurn(II_Result result) {
    result.r2 = result.r1 + ring.drain();
  }

  /** Counts only a completion that has all its fields. */
  @Override
  public boolean onCompletion(
      long id, Completion.Status status, int immediate, int length, int queuePair) {
    return id == ID
        && immediate == OFFSET
        && length == LENGTH
        && status == Completion.Status.FLUSHED;
  }

  @Override
  public boolean flush() {
    return false;
  }
}

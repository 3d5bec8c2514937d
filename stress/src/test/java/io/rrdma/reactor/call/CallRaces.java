package io.rrdma.reactor.call;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import io.rrdma.transport.poll.PollingLoop;
import io.rrdma.verbs.driver.Driver;
import java.util.concurrent.atomic.AtomicInteger;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Mode;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.II_Result;
import org.openjdk.jcstress.infra.results.I_Result;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;

/** A subscriber's thread against the loop. */
public final class CallRaces {
  /** It has no thread. One actor of each test takes its turns. */
  private static final PollingLoop LOOP = new PollingLoop(new Driver(), 2, 0, () -> false);

  private CallRaces() {}

  private static final class Counting implements CoreSubscriber<Object> {
    final AtomicInteger values = new AtomicInteger();
    final AtomicInteger ends = new AtomicInteger();

    @Override
    public void onSubscribe(Subscription subscription) {}

    @Override
    public void onNext(Object value) {
      values.incrementAndGet();
    }

    @Override
    public void onError(Throwable error) {
      ends.incrementAndGet();
    }

    @Override
    public void onComplete() {
      ends.incrementAndGet();
    }
  }

  @JCStressTest
  @Outcome(id = "1, 1", expect = ACCEPTABLE, desc = "The reply is delivered once")
  @State
  public static class RequestAgainstReply {
    private final Counting subscriber = new Counting();
    private final Inflow<Object> inflow = new Inflow<>(null, LOOP, subscriber);

    @Actor
    public void subscriber() {
      inflow.request(1);
    }

    @Actor
    public void loop() {
      inflow.last("reply");
      LOOP.poll();
    }

    @Arbiter
    public void count(II_Result result) {
      result.r1 = subscriber.values.get();
      result.r2 = subscriber.ends.get();
    }
  }

  @JCStressTest
  @Outcome(
      id = {"0, 3", "1, 2", "3, 0"},
      expect = ACCEPTABLE,
      desc = "Demand is announced exactly once")
  @State
  public static class RequestAgainstAnnounce {
    private final Inflow<Object> inflow = new Inflow<>(null, LOOP, new Counting());

    @Actor
    public void subscriber() {
      inflow.request(1);
      inflow.request(2);
    }

    @Actor
    public void loop(II_Result result) {
      result.r1 = (int) inflow.announce();
      LOOP.poll();
    }

    @Arbiter
    public void nextTurn(II_Result result) {
      result.r2 = (int) inflow.announce();
    }
  }

  @JCStressTest
  @Outcome(id = "1", expect = ACCEPTABLE, desc = "The subscriber is told of the end once")
  @State
  public static class SubscribeAgainstEnd {
    private final Counting subscriber = new Counting();
    private final RequestFlux requests = new RequestFlux(null, LOOP);

    @Actor
    public void handler() {
      requests.subscribe(subscriber);
    }

    @Actor
    public void loop() {
      requests.finish(null);
      LOOP.poll();
    }

    @Arbiter
    public void count(I_Result result) {
      result.r1 = subscriber.ends.get();
    }
  }

  @JCStressTest(Mode.Termination)
  @Outcome(id = "TERMINATED", expect = ACCEPTABLE, desc = "The reply ends the wait")
  @State
  public static class ReplyAgainstBlock {
    private final BlockingReply<String> reply =
        new BlockingReply<>(LOOP, new Patience(), new VirtualWakeUps(LOOP));

    @Actor
    public void caller() {
      if (reply.await(null) == null) {
        throw new AssertionError("The wait ended without the reply");
      }
    }

    @org.openjdk.jcstress.annotations.Signal
    public void loop() {
      reply.onNext("reply");
      reply.onComplete();
    }
  }
}

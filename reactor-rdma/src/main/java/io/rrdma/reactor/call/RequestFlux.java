package io.rrdma.reactor.call;

import io.rrdma.reactor.frame.CallViolation;
import io.rrdma.transport.loop.Loop;
import io.rrdma.transport.loop.ReadyTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Operators;

/**
 * The requests of a duplex call, as its handler gets them. Its one subscriber may come from any
 * thread at any time, even after the end. The other methods belong to the loop.
 */
final class RequestFlux extends Flux<Object> {
  private record End(@Nullable Throwable error) {}

  private final OpenCall call;
  private final Loop loop;
  private final AtomicBoolean taken = new AtomicBoolean();

  /** The subscriber's inflow or the end, whichever came first. The second to come signals. */
  private final AtomicReference<@Nullable Object> first = new AtomicReference<>();

  private @Nullable Inflow<Object> inflow;
  private boolean finished;

  RequestFlux(OpenCall call, Loop loop) {
    this.loop = loop;
    this.call = call;
  }

  @Override
  public void subscribe(CoreSubscriber<? super Object> subscriber) {
    if (taken.getAndSet(true)) {
      Operators.error(
          subscriber,
          new IllegalStateException(
              "A call's requests take one subscriber: use publish() for more"));
      return;
    }
    Inflow<Object> fresh = new Inflow<>(call, loop, subscriber);
    fresh.greet();
    if (first.compareAndExchange(null, fresh) instanceof End end) {
      fresh.finish(end.error());
      return;
    }
    loop.schedule(
        new ReadyTask() {
          @Override
          protected void onReady() {
            inflow = fresh;
            fresh.start();
            fresh.onReady();
          }
        });
  }

  long announce() {
    return inflow == null ? 0 : inflow.announce();
  }

  /** Counts a message that has arrived, and returns where it goes if anyone still wants it. */
  @Nullable Inflow<Object> admit() {
    if (inflow == null) {
      throw new CallViolation("more messages than were asked for");
    }
    return inflow.admit() ? inflow : null;
  }

  boolean isFinished() {
    return finished || (inflow != null && !inflow.isOpen());
  }

  void finish(@Nullable Throwable error) {
    finished = true;
    if (first.compareAndExchange(null, new End(error)) instanceof Inflow<?> subscribed) {
      subscribed.finish(error);
    }
  }
}

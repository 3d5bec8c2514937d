package io.rrdma.reactor;

import java.time.Duration;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** A request or a send. */
final class CallMono<I, O> extends Mono<O> {
  private final CallPlan<I, O> plan;

  private CallMono(CallPlan<I, O> plan) {
    this.plan = plan;
  }

  static <I, O> Mono<O> of(CallPlan<I, O> plan) {
    return onAssembly(new CallMono<>(plan));
  }

  @Override
  public void subscribe(CoreSubscriber<? super O> subscriber) {
    OutgoingCall.subscribe(plan, subscriber);
  }

  @Override
  public @Nullable O block() {
    return await(null);
  }

  @Override
  public @Nullable O block(Duration timeout) {
    return await(timeout);
  }

  private @Nullable O await(@Nullable Duration timeout) {
    if (plan.target().loop.inLoop() || Schedulers.isInNonBlockingThread()) {
      throw new IllegalStateException(
          "block() would stop "
              + Thread.currentThread().getName()
              + ", which must keep running: return the Mono, or use Routes.blocking");
    }
    BlockingReply<O> reply = new BlockingReply<>(plan.target().loop);
    subscribe(reply);
    return reply.await(timeout);
  }
}

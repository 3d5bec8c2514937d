package io.rrdma.reactor;

import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;

/** A stream or a duplex call. */
final class CallFlux<I, O> extends Flux<O> {
  private final CallPlan<I, O> plan;

  private CallFlux(CallPlan<I, O> plan) {
    this.plan = plan;
  }

  static <I, O> Flux<O> of(CallPlan<I, O> plan) {
    return onAssembly(new CallFlux<>(plan));
  }

  @Override
  public void subscribe(CoreSubscriber<? super O> subscriber) {
    OutgoingCall.subscribe(plan, subscriber);
  }
}

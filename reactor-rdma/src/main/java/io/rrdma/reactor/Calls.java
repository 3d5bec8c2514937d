package io.rrdma.reactor;

import io.rrdma.reactor.frame.Frames;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Makes the publishers of calls to one target, with one set of options. */
class Calls implements Caller {
  private final CallTarget target;
  private final CallOptions options;
  private final List<ClientInterceptor> interceptors;
  private final boolean intercepted;

  Calls(CallTarget target, CallOptions options, List<ClientInterceptor> interceptors) {
    this.target = target;
    this.options = options;
    this.interceptors = interceptors;
    intercepted = !interceptors.isEmpty();
  }

  @Override
  public final <I, O> Mono<O> request(Route<I, O> route, I request) {
    CallPlan<I, O> plan = plan(Frames.REQUEST, route, request);
    return intercepted ? intercept(plan, 0).singleOrEmpty() : CallMono.of(plan);
  }

  @Override
  public final <I, O> Flux<O> stream(Route<I, O> route, I request) {
    return intercept(plan(Frames.STREAM, route, request), 0);
  }

  @Override
  public final <I, O> Flux<O> duplex(Route<I, O> route, Publisher<? extends I> requests) {
    return intercept(plan(Frames.DUPLEX, route, requests), 0);
  }

  @Override
  public final <I> Mono<Void> send(Route<I, Void> route, I message) {
    return request(route, message);
  }

  @Override
  public final Caller withTimeout(Duration timeout) {
    return new Calls(target, options.withTimeout(timeout), interceptors);
  }

  @Override
  public final Caller withMetadata(String key, String value) {
    return new Calls(target, options.withMetadata(key, value), interceptors);
  }

  private <I, O> CallPlan<I, O> plan(int kind, Route<I, O> route, Object input) {
    return new CallPlan<>(
        target,
        options,
        kind,
        Objects.requireNonNull(route, "route"),
        Objects.requireNonNull(input, "A call's message or publisher is null"));
  }

  @SuppressWarnings("unchecked") // Interceptors pass on replies of the route's type.
  private <I, O> Flux<O> intercept(CallPlan<I, O> plan, int index) {
    if (index == interceptors.size()) {
      return CallFlux.of(plan);
    }
    ClientInterceptor interceptor = interceptors.get(index);
    return Flux.defer(
        () ->
            (Publisher<O>)
                interceptor.intercept(
                    plan.route(),
                    plan.options(),
                    changed ->
                        (Flux<Object>)
                            intercept(
                                new CallPlan<>(
                                    target, changed, plan.kind(), plan.route(), plan.input()),
                                index + 1)));
  }
}

package io.rrdma.reactor;

import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.Scannable;
import reactor.core.publisher.Flux;
import reactor.util.context.Context;

/** A handler as an interceptor gets it, to subscribe to and request from on any thread. */
final class GuardedFlux extends Flux<Object> {
  private final Flux<Object> source;
  private final Exchange.OfCall call;

  GuardedFlux(Flux<Object> source, Exchange.OfCall call) {
    this.source = source;
    this.call = call;
  }

  @Override
  public void subscribe(CoreSubscriber<? super Object> actual) {
    FatalErrors.guard(call, () -> source.subscribe(new Relay(actual)));
  }

  private final class Relay implements CoreSubscriber<Object>, Subscription, Scannable {
    private final CoreSubscriber<? super Object> actual;
    private @Nullable Subscription upstream;

    Relay(CoreSubscriber<? super Object> actual) {
      this.actual = actual;
    }

    @Override
    @SuppressWarnings("rawtypes")
    public @Nullable Object scanUnsafe(Attr key) {
      return key.equals(Attr.PARENT) ? upstream : null;
    }

    @Override
    public Context currentContext() {
      return actual.currentContext();
    }

    @Override
    public void onSubscribe(Subscription offered) {
      upstream = offered;
      actual.onSubscribe(this);
    }

    @Override
    public void onNext(Object message) {
      actual.onNext(message);
    }

    @Override
    public void onError(Throwable error) {
      actual.onError(error);
    }

    @Override
    public void onComplete() {
      actual.onComplete();
    }

    @Override
    public void request(long count) {
      Subscription source = Objects.requireNonNull(upstream);
      FatalErrors.guard(call, () -> source.request(count));
    }

    @Override
    public void cancel() {
      Objects.requireNonNull(upstream).cancel();
    }
  }
}

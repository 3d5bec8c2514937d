package io.rrdma.reactor.micrometer;

import io.micrometer.observation.Observation;
import io.rrdma.reactor.Call;
import io.rrdma.reactor.CallException;
import io.rrdma.verbs.RdmaException.Reason;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.Scannable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Operators;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.Context;

/**
 * Passes a call's signals on, and stops its observation before the last of them. At the end that
 * serves the call, it makes the observation current wherever the handler's publisher is set to
 * work.
 */
final class ObservedCall implements CoreSubscriber<Object>, Subscription, Scannable {
  /** Where Micrometer, Reactor and Spring keep the observation in a {@code Context}. */
  static final String KEY = "micrometer.observation";

  private static final ThreadLocal<@Nullable ObservedCall> SERVING = new ThreadLocal<>();

  static {
    Schedulers.onScheduleHook(ObservedCall.class.getName(), ObservedCall::follow);
  }

  private final CoreSubscriber<? super Object> actual;
  private final Observation observation;
  private final Context context;
  private final AtomicBoolean stopped = new AtomicBoolean();

  /** Null at the end that made the call. */
  private final @Nullable Call served;

  private Subscription upstream = Operators.emptySubscription();

  private ObservedCall(
      CoreSubscriber<? super Object> actual, Observation observation, @Nullable Call served) {
    this.actual = actual;
    this.observation = observation;
    this.served = served;
    context = actual.currentContext().put(KEY, observation);
  }

  /** For one subscriber, with an observation that has started. */
  static Flux<Object> made(Observation observation, Flux<Object> replies) {
    return new Flux<>() {
      @Override
      public void subscribe(CoreSubscriber<? super Object> actual) {
        replies.subscribe(new ObservedCall(actual, observation, null));
      }
    };
  }

  /** For one subscriber, at whose subscription the observation starts. */
  static Flux<Object> served(Observation observation, Call call, Flux<Object> handler) {
    return new Flux<>() {
      @Override
      public void subscribe(CoreSubscriber<? super Object> actual) {
        ObservedCall observed = new ObservedCall(actual, observation.start(), call);
        observed.inScope(() -> handler.subscribe(observed));
      }
    };
  }

  @Override
  public Context currentContext() {
    return context;
  }

  @Override
  @SuppressWarnings("rawtypes")
  public @Nullable Object scanUnsafe(Attr key) {
    return key.equals(Attr.PARENT) ? upstream : null;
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
    if (served != null) {
      stop(Reason.HANDLER_FAILED.name(), error); // Whatever a call of its own failed with.
    } else {
      stop(error instanceof CallException call ? call.reason().name() : "CALLER_FAILED", error);
    }
    actual.onError(error);
  }

  @Override
  public void onComplete() {
    stop("OK", null);
    actual.onComplete();
  }

  @Override
  public void request(long count) {
    inScope(() -> upstream.request(count));
  }

  @Override
  public void cancel() {
    boolean expired = served != null && served.timeLeft().filter(Duration::isZero).isPresent();
    stop((expired ? Reason.TIMED_OUT : Reason.CANCELLED).name(), null);
    upstream.cancel();
  }

  private void stop(String outcome, @Nullable Throwable error) {
    if (stopped.getAndSet(true)) {
      return;
    }
    if (error instanceof CallException call && call.status() != 0) {
      // A peer chooses the status, so it must not make meters.
      observation.highCardinalityKeyValue("status", String.valueOf(call.status()));
    }
    if (error != null) {
      observation.error(error);
    }
    observation.lowCardinalityKeyValue("outcome", outcome).stop();
  }

  private void inScope(Runnable step) {
    if (served == null || stopped.get()) {
      step.run();
      return;
    }
    ObservedCall outer = SERVING.get();
    SERVING.set(this);
    try (Observation.Scope _ = observation.openScope()) {
      step.run();
    } finally {
      SERVING.set(outer);
    }
  }

  private static Runnable follow(Runnable task) {
    ObservedCall call = SERVING.get();
    return call == null ? task : () -> call.inScope(task);
  }
}

package io.rrdma.reactor.call;

import io.rrdma.reactor.CallException;
import io.rrdma.reactor.CallOptions;
import io.rrdma.reactor.frame.Failure;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Supplier;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;

/**
 * Knows whether one call got past its interceptors. An interceptor may fail on one thread while it
 * starts the call on another, so a call that is said not to have run is also kept from starting.
 * Any thread may call.
 */
final class Checkpoint {
  /** A served call whose handler has interceptors. */
  interface Holder {
    Checkpoint checkpoint();
  }

  private enum State {
    OPEN,
    PASSED,
    BARRED
  }

  private final AtomicReference<State> state = new AtomicReference<>(State.OPEN);

  /**
   * Runs a client's interceptor for one subscription.
   *
   * @param interceptor is given what stands in for {@code next}
   */
  static Flux<Object> around(
      ApiAccess api,
      Function<CallOptions, Flux<Object>> next,
      Function<Function<CallOptions, Flux<Object>>, Publisher<?>> interceptor) {
    Checkpoint checkpoint = new Checkpoint();
    Function<CallOptions, Flux<Object>> checked =
        options -> {
          Flux<Object> call = next.apply(options);
          return Flux.defer(() -> checkpoint.pass(() -> call));
        };
    return Flux.defer(() -> Flux.<Object>from(interceptor.apply(checked)))
        .onErrorMap(
            CallException.class,
            error -> api.isAnswer(error) && checkpoint.bar() ? notRun(api, error) : error);
  }

  /** Starts the call, unless it is barred. */
  Publisher<Object> pass(Supplier<Publisher<Object>> call) {
    return state.compareAndExchange(State.OPEN, State.PASSED) == State.BARRED
        ? Flux.error(new RdmaException(Reason.CANCELLED, "The call had already failed"))
        : call.get();
  }

  /** Keeps the call from starting, and returns whether that came in time. */
  boolean bar() {
    return state.compareAndExchange(State.OPEN, State.BARRED) != State.PASSED;
  }

  private static CallException notRun(ApiAccess api, CallException refusal) {
    String text = String.valueOf(refusal.getMessage());
    Failure failure = new Failure(refusal.reason(), false, refusal.status(), text);
    return api.exception(failure, refusal.metadata(), refusal);
  }
}

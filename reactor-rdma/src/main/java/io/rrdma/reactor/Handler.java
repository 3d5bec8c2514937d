package io.rrdma.reactor;

import io.rrdma.reactor.frame.Frames;
import java.util.List;
import java.util.Objects;
import java.util.function.BiFunction;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;

/**
 * A route with what serves it, its types erased.
 *
 * @param kind the frame that opens its calls
 */
record Handler(
    Route<Object, Object> route, int kind, BiFunction<Object, Call, Publisher<Object>> body) {

  @SuppressWarnings("unchecked") // The methods of Routes have matched the types.
  static Handler of(Route<?, ?> route, int kind, BiFunction<?, Call, ?> body) {
    return new Handler(
        (Route<Object, Object>) Objects.requireNonNull(route, "route"),
        kind,
        (BiFunction<Object, Call, Publisher<Object>>) Objects.requireNonNull(body, "handler"));
  }

  Publisher<Object> apply(Object input, Call call) {
    return Objects.requireNonNull(body.apply(input, call), "the handler returned null");
  }

  Handler within(List<ServerInterceptor> interceptors) {
    Handler wrapped = this;
    for (ServerInterceptor interceptor : interceptors.reversed()) {
      wrapped = wrapped.within(interceptor);
    }
    return wrapped;
  }

  private Handler within(ServerInterceptor interceptor) {
    return new Handler(
        route,
        kind,
        (input, call) -> {
          Flux<Object> replies =
              Flux.from(
                  interceptor.intercept(
                      call,
                      new GuardedFlux(Flux.defer(() -> apply(input, call)), (IncomingCall) call)));
          return kind == Frames.REQUEST ? replies.singleOrEmpty() : replies;
        });
  }
}

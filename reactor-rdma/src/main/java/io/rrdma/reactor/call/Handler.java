package io.rrdma.reactor.call;

import io.rrdma.reactor.Call;
import io.rrdma.reactor.Route;
import io.rrdma.reactor.ServerInterceptor;
import io.rrdma.reactor.codec.RouteSpec;
import io.rrdma.reactor.frame.CallFrames;
import java.util.List;
import java.util.Objects;
import java.util.function.BiFunction;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;

/**
 * A route with what serves it, its types erased.
 *
 * @param kind the kind of its calls
 */
public record Handler(
    Route<?, ?> route,
    RouteSpec<Object, Object> spec,
    int kind,
    boolean isIntercepted,
    BiFunction<Object, Call, Publisher<Object>> body) {

  static final String RETURNED_NULL = "the handler returned null";

  /** The first interceptor is the outermost. */
  @SuppressWarnings("unchecked") // The methods of Routes have matched the types.
  public static Handler of(
      Route<?, ?> route,
      RouteSpec<?, ?> spec,
      int kind,
      BiFunction<?, Call, ?> given,
      List<ServerInterceptor> interceptors) {
    var own = (BiFunction<Object, Call, Publisher<Object>>) given;
    BiFunction<Object, Call, Publisher<Object>> body =
        interceptors.isEmpty()
            ? own
            : (input, call) ->
                ((Checkpoint.Holder) call).checkpoint().pass(() -> own.apply(input, call));
    for (ServerInterceptor interceptor : interceptors.reversed()) {
      var inner = body;
      body =
          (input, call) -> {
            Flux<Object> next =
                Flux.defer(() -> Objects.requireNonNull(inner.apply(input, call), RETURNED_NULL));
            Flux<Object> replies =
                Flux.from(interceptor.intercept(call, FatalErrors.guard(next, (OpenCall) call)));
            return CallFrames.hasOneReply(kind) ? replies.singleOrEmpty() : replies;
          };
    }
    return new Handler(
        route, (RouteSpec<Object, Object>) spec, kind, !interceptors.isEmpty(), body);
  }
}

package io.rrdma.reactor;

import java.util.function.Function;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;

/** Wraps each call that a client makes. It runs at subscription, on the subscriber's thread. */
@FunctionalInterface
public interface ClientInterceptor {
  /**
   * Returns the call's replies. If they fail with a new {@link CallException} before the call is
   * made, the subscriber gets a copy which says that the call did not run.
   *
   * @param next makes the call with the options that it is given, once for each subscription
   */
  Publisher<?> intercept(
      Route<?, ?> route, CallOptions options, Function<CallOptions, Flux<Object>> next);
}

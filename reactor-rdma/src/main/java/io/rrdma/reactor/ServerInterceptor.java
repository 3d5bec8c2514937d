package io.rrdma.reactor;

import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;

/** Wraps each call that is served. It runs on the loop's thread. */
@FunctionalInterface
public interface ServerInterceptor {
  /**
   * Returns the call's replies. If they fail before the handler has started, it never starts, and
   * the caller is told that the call did not run.
   *
   * @param next runs the handler when it is subscribed to
   */
  Publisher<?> intercept(Call call, Flux<Object> next);
}

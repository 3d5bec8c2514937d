package io.rrdma.reactor;

import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;

/** Wraps each call that is served. It runs on the loop's thread. */
@FunctionalInterface
public interface ServerInterceptor {
  /**
   * Returns the call's replies.
   *
   * @param next runs the handler when it is subscribed to
   */
  Publisher<?> intercept(Call call, Flux<Object> next);
}

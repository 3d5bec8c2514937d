package io.rrdma.reactor;

import java.time.Duration;
import java.util.Map;
import java.util.function.Consumer;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Makes calls. Any thread may call. Each subscription is one call, and cancelling it cancels the
 * handler's publisher. A call that fails ends in a {@link CallException}, and is never repeated
 * unasked. Leave a message unchanged once it is handed over.
 */
public interface Caller {
  /** One message each way. The result is empty if the handler's is. */
  <I, O> Mono<O> request(Route<I, O> route, I request);

  /** One message out and any number back, by the subscriber's demand. */
  <I, O> Flux<O> stream(Route<I, O> route, I request);

  /**
   * A stream each way, each by its receiver's demand. The call ends when the replies do, which
   * cancels {@code requests}. An error from {@code requests} ends the call with that error.
   */
  <I, O> Flux<O> duplex(Route<I, O> route, Publisher<? extends I> requests);

  /**
   * A stream out, by the handler's demand, and one message back. The result is empty if the
   * handler's is. A reply that comes early cancels {@code requests}, and an error from them ends
   * the call with that error.
   */
  <I, O> Mono<O> upload(Route<I, O> route, Publisher<? extends I> requests);

  /** One message and no reply. The result completes once the handler has taken the message. */
  <I> Mono<Void> send(Route<I, Void> route, I message);

  /** A caller whose calls must end within this time of their subscription, on both ends. */
  Caller withTimeout(Duration timeout);

  /**
   * A caller whose calls have neither the client's timeout nor the deadline of a call that they are
   * made for. {@link #withTimeout} may then give them one of their own.
   */
  Caller withoutTimeout();

  /** A caller whose calls also carry this entry, for {@link Call#metadata()}. */
  Caller withMetadata(String key, String value);

  /**
   * A caller that also tells this listener of {@link Call#putReplyMetadata}. It is given all the
   * entries of a call so far, on the loop's thread, before the reply, end or error that follows
   * them. It is not called for a call that has none.
   */
  Caller onReplyMetadata(Consumer<Map<String, String>> listener);
}

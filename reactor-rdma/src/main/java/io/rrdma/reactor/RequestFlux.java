package io.rrdma.reactor;

import io.rrdma.reactor.frame.Violation;
import io.rrdma.transport.loop.Loop;
import io.rrdma.transport.loop.ReadyTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Operators;

/**
 * The requests of a duplex call, as its handler gets them. Its one subscriber may come from any
 * thread at any time, even after the end. The other methods belong to the loop.
 */
final class RequestFlux extends Flux<Object> {
  private record End(@Nullable Throwable error) {}

  private final Exchange.OfCall call;
  private final Loop loop;
  private final Codec<Object> codec;
  private final AtomicBoolean taken = new AtomicBoolean();

  /** The subscriber's inflow or the end, whichever came first. The second to come signals. */
  private final AtomicReference<@Nullable Object> first = new AtomicReference<>();

  private @Nullable Inflow<Object> inflow;
  private boolean finished;

  RequestFlux(Exchange.OfCall call, Loop loop, Codec<Object> codec) {
    this.loop = loop;
    this.call = call;
    this.codec = codec;
  }

  @Override
  public void subscribe(CoreSubscriber<? super Object> subscriber) {
    if (taken.getAndSet(true)) {
      Operators.error(
          subscriber,
          new IllegalStateException(
              "A call's requests take one subscriber: use publish() for more"));
      return;
    }
    Inflow<Object> fresh = new Inflow<>(call, loop, subscriber);
    fresh.greet();
    if (first.compareAndExchange(null, fresh) instanceof End end) {
      fresh.finish(end.error());
      return;
    }
    loop.schedule(
        new ReadyTask() {
          @Override
          protected void onReady() {
            inflow = fresh;
            fresh.start();
            fresh.onReady();
          }
        });
  }

  long announce() {
    return inflow == null ? 0 : inflow.announce();
  }

  void next(DirectBuffer buffer, int offset, int length) {
    if (inflow == null) {
      throw new Violation("more messages than were asked for");
    }
    if (inflow.admit()) {
      Object message;
      try {
        message = call.session().decoder.decode(codec, buffer, offset, length);
      } catch (Throwable e) {
        call.onMessageFailed(Errors.codecFailed("read", e));
        return;
      }
      inflow.next(message);
    }
  }

  boolean isFinished() {
    return finished || (inflow != null && !inflow.isOpen());
  }

  void finish(@Nullable Throwable error) {
    finished = true;
    if (first.compareAndExchange(null, new End(error)) instanceof Inflow<?> subscribed) {
      subscribed.finish(error);
    }
  }
}

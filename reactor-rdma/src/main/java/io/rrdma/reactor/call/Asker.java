package io.rrdma.reactor.call;

import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.Scannable;

/**
 * Passes demand to a source from inside the source's own signals, where nothing can race with it.
 * Reactor's {@code concat} and {@code thenMany} can lose or double a request that another thread
 * makes just as a part with no element ends. The loop asks by itself only once the source has given
 * all that it was asked for, so that no signal is due.
 */
final class Asker {
  private static final int IDLE = -1;

  /** Demand that waits for the next signal, or {@link #IDLE}. */
  private final AtomicInteger pending = new AtomicInteger();

  private @Nullable Subscription source;

  /** What the source owes. It belongs to the signalling thread, and while idle to the loop. */
  private int owed;

  /** Whether one of those operators is seen in a source, before or after it was subscribed to. */
  static boolean isAtRisk(@Nullable Publisher<?> source, Subscription subscription) {
    return Stream.of(Scannable.from(source), Scannable.from(subscription))
        .flatMap(last -> Stream.concat(Stream.of(last), last.parents()))
        .anyMatch(step -> step.getClass().getName().contains("FluxConcatArray"));
  }

  /** To be called inside {@code onSubscribe}. */
  void onSubscribe(Subscription subscription) {
    source = subscription;
    passOn();
  }

  /** To be called at the end of {@code onNext}. */
  void onNext() {
    if (--owed <= 0 || pending.get() > 0) {
      passOn();
    }
  }

  /** Adds demand, on the loop. Returns whether it had to be passed on outside a signal. */
  boolean ask(int count) {
    if (pending.getAndAccumulate(count, (old, more) -> old == IDLE ? 0 : old + more) != IDLE) {
      return false;
    }
    owed = 0;
    request(count);
    return true;
  }

  private void passOn() {
    int none = owed <= 0 ? IDLE : 0;
    int count = pending.getAndAccumulate(none, (old, otherwise) -> old > 0 ? 0 : otherwise);
    if (count > 0) {
      request(count);
    }
  }

  private void request(int count) {
    owed += count;
    Objects.requireNonNull(source).request(count);
  }
}

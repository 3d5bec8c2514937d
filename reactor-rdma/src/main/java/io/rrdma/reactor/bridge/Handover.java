package io.rrdma.reactor.bridge;

import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;
import reactor.core.scheduler.Schedulers;

/**
 * Emits a value or else releases it, exactly once. A discard hook cannot do that: a {@link
 * MonoSink} drops a value that races with a cancel, and calls no hook. Any thread may call.
 */
public final class Handover<T> {
  private static final Object CANCELLED = new Object();

  private final AtomicReference<@Nullable Object> held = new AtomicReference<>();
  private final MonoSink<T> sink;
  private final Consumer<? super T> release;

  private Handover(MonoSink<T> sink, Consumer<? super T> release) {
    this.sink = sink;
    this.release = release;
  }

  /** Runs {@code start} for each subscriber. */
  public static <T> Mono<T> of(Consumer<Handover<T>> start, Consumer<? super T> release) {
    return Mono.create(
        sink -> {
          Handover<T> handover = new Handover<>(sink, release);
          sink.onCancel(handover::onCancel); // Not run once the value is being emitted.
          start.accept(handover);
        });
  }

  /** Opens a value for each subscriber, on its own thread if that one may block. */
  public static <T> Mono<T> ofBlocking(Supplier<T> open, Consumer<? super T> release) {
    Mono<T> opened = of(handover -> handover.succeed(open.get()), release);
    return Mono.defer(
        () ->
            Schedulers.isInNonBlockingThread()
                ? opened.subscribeOn(Schedulers.boundedElastic())
                : opened);
  }

  public void succeed(T value) {
    if (held.compareAndSet(null, value)) {
      sink.success(value);
    } else {
      release.accept(value);
    }
  }

  public void fail(Throwable error) {
    if (!isCancelled()) {
      sink.error(error);
    }
  }

  public boolean isCancelled() {
    return CANCELLED.equals(held.get());
  }

  @SuppressWarnings("unchecked") // A subscription is cancelled once, so this is a T or null.
  private void onCancel() {
    T value = (T) held.getAndSet(CANCELLED);
    if (value != null) {
      release.accept(value);
    }
  }
}

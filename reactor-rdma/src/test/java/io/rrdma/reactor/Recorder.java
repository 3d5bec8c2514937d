package io.rrdma.reactor;

import io.rrdma.testing.Await;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;

/** A subscriber that asks for nothing by itself, and keeps every signal. */
final class Recorder<T> implements CoreSubscriber<T> {
  final Queue<T> values = new ConcurrentLinkedQueue<>();
  final AtomicInteger ends = new AtomicInteger();
  volatile Throwable error;
  private volatile Subscription subscription;

  static <T> Recorder<T> of(Publisher<T> source, long demand) {
    Recorder<T> recorder = new Recorder<>();
    source.subscribe(recorder);
    if (demand > 0) {
      recorder.request(demand);
    }
    return recorder;
  }

  void request(long count) {
    subscription.request(count);
  }

  void cancel() {
    subscription.cancel();
  }

  void awaitValues(int count) {
    Await.until(count + " values have come", () -> values.size() >= count);
  }

  /** Returns the error, or null after a completion. */
  Throwable awaitEnd() {
    Await.until("the publisher ends", () -> ends.get() > 0);
    return error;
  }

  @Override
  public void onSubscribe(Subscription offered) {
    subscription = offered;
  }

  @Override
  public void onNext(T value) {
    values.add(value);
  }

  @Override
  public void onError(Throwable failure) {
    error = failure;
    ends.incrementAndGet();
  }

  @Override
  public void onComplete() {
    ends.incrementAndGet();
  }
}

package io.rrdma.bench.subject;

import java.util.EnumSet;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;

/** The client of every workload on {@link EchoCalls}. */
public final class ReactiveClient {
  private static final long PAUSE_NS = 1_000_000;

  private ReactiveClient() {}

  public static Set<Workload> workloads() {
    return EnumSet.of(
        Workload.LATENCY, Workload.BLOCK, Workload.PAUSED, Workload.PIPELINE, Workload.STREAM);
  }

  /** Makes requests until the meter stops. */
  public static <T> void request(Job job, EchoCalls<T> calls, Meter meter) {
    if (job.workload() == Workload.BLOCK) {
      for (long number = 0; meter.running(); number++) {
        block(calls, number, meter);
      }
    } else if (job.workload() == Workload.PAUSED) {
      for (long number = 0; meter.running(); number++) {
        block(calls, number, meter);
        if (!meter.rehearsing() || number % 64 == 0) {
          LockSupport.parkNanos(PAUSE_NS);
        }
      }
    } else {
      // The first reply moves the work to the library's own thread, where all later calls start.
      calls
          .request(0)
          .subscribe(
              reply -> {
                calls.check(reply, 0);
                for (int lane = 0; lane < job.depth(); lane++) {
                  new Lane<>(calls, meter, lane, job.depth()).next();
                }
              },
              meter::fail);
    }
    meter.awaitStop();
  }

  /** Checks and counts the elements of an {@link ArrayStream} until the meter stops. */
  public static void stream(Job job, Flux<byte[]> elements, Meter meter) {
    ArrayStream expected = new ArrayStream(job.size());
    var subscription =
        elements.subscribe(
            element -> {
              expected.check(element);
              meter.count();
            },
            meter::fail);
    meter.awaitStop();
    subscription.dispose();
  }

  /** The endless source of a server's stream. */
  public static Flux<byte[]> elements(int size) {
    ArrayStream stream = new ArrayStream(size);
    return Flux.generate(sink -> sink.next(stream.next()));
  }

  private static <T> void block(EchoCalls<T> calls, long number, Meter meter) {
    long startNs = System.nanoTime();
    calls.check(Objects.requireNonNull(calls.request(number).block()), number);
    meter.countSince(startNs);
  }

  /**
   * Keeps one request in flight. It subscribes again and again, so as to allocate nothing itself.
   */
  private static final class Lane<T> implements CoreSubscriber<T> {
    private final EchoCalls<T> calls;
    private final Meter meter;
    private final int stride;
    private long number;
    private long startNs;

    Lane(EchoCalls<T> calls, Meter meter, int first, int stride) {
      this.calls = calls;
      this.meter = meter;
      this.number = first;
      this.stride = stride;
    }

    void next() {
      if (meter.running()) {
        startNs = System.nanoTime();
        calls.request(number).subscribe(this);
      }
    }

    @Override
    public void onSubscribe(Subscription subscription) {
      subscription.request(Long.MAX_VALUE);
    }

    @Override
    public void onNext(T reply) {
      try {
        calls.check(reply, number);
      } catch (RuntimeException e) {
        meter.fail(e);
      }
      meter.countSince(startNs);
      number += stride;
    }

    @Override
    public void onError(Throwable failure) {
      meter.fail(failure);
    }

    @Override
    public void onComplete() {
      next();
    }
  }
}

package io.rrdma.bench.subject;

import static io.rrdma.bench.subject.Workload.ARRIVALS;
import static io.rrdma.bench.subject.Workload.BLOCK;
import static io.rrdma.bench.subject.Workload.BULK;
import static io.rrdma.bench.subject.Workload.BULK_BLOCK;
import static io.rrdma.bench.subject.Workload.LATENCY;
import static io.rrdma.bench.subject.Workload.PAUSED;
import static io.rrdma.bench.subject.Workload.PIPELINE;
import static io.rrdma.bench.subject.Workload.STREAM;
import static io.rrdma.bench.subject.Workload.THREADS;

import java.util.EnumSet;
import java.util.Set;
import java.util.function.Supplier;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Flux;

/** The client of every workload on {@link EchoCalls}. */
public final class ReactiveClient {
  private ReactiveClient() {}

  public static Set<Workload> workloads() {
    return EnumSet.of(
        LATENCY, BLOCK, PAUSED, THREADS, ARRIVALS, BULK, BULK_BLOCK, PIPELINE, STREAM);
  }

  /**
   * Does the job until the meter stops.
   *
   * @param calls gives each thread its own way to call, all on one connection
   * @param elements the server's {@link #elements}, on that connection too
   */
  public static <T> void run(
      Job job, Supplier<EchoCalls<T>> calls, Flux<byte[]> elements, Meter meter) {
    Workload workload = job.workload();
    Disposable stream =
        workload == STREAM || workload.besideBulk()
            ? receive(job, elements, meter)
            : Disposables.disposed();
    if (workload == ARRIVALS) {
      new Arrivals<>(job, calls, meter).start();
    } else if (workload.offLoop()) {
      BlockingCallers.start(job, calls, meter);
    } else if (workload != STREAM) {
      startOnLoop(job, calls.get(), meter);
    }
    meter.awaitStop();
    stream.dispose();
  }

  /** The endless source of a server's stream. */
  public static Flux<byte[]> elements(int size) {
    ArrayStream stream = new ArrayStream(size);
    return Flux.generate(sink -> sink.next(stream.next()));
  }

  private static Disposable receive(Job job, Flux<byte[]> elements, Meter meter) {
    ArrayStream expected = new ArrayStream(job.streamSize());
    boolean bulk = job.workload().besideBulk();
    return elements.subscribe(
        element -> {
          expected.check(element);
          if (bulk) {
            meter.countBulk(element.length);
          } else {
            meter.count();
          }
        },
        meter::fail);
  }

  /** The first reply moves the work to the library's own thread, where all later calls start. */
  private static <T> void startOnLoop(Job job, EchoCalls<T> calls, Meter meter) {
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

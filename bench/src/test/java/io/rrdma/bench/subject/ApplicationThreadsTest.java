package io.rrdma.bench.subject;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.cli.console.CommandFailure;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

@Timeout(value = 30, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ApplicationThreadsTest {
  private final Meter meter = new Meter();

  @ParameterizedTest
  @CsvSource({"8, false", "1000, true"})
  void allThreadsHaveACallOpenAtOnce(int count, boolean virtual) {
    Set<Thread> callers = ConcurrentHashMap.newKeySet();
    Sinks.Empty<Void> allCalled = Sinks.empty();
    run(
        job(Workload.THREADS).withDepth(count),
        request -> {
          if (callers.add(Thread.currentThread()) && callers.size() == count) {
            meter.stop();
          }
          return allCalled.asMono().thenReturn(request);
        });
    allCalled.tryEmitEmpty().orThrow();
    assertEquals(count, callers.stream().filter(thread -> thread.isVirtual() == virtual).count());
  }

  @ParameterizedTest
  @EnumSource(names = {"PAUSED", "ARRIVALS"})
  void aSparseWorkloadMakesAtMostOneCallAMillisecond(Workload workload) {
    AtomicInteger calls = new AtomicInteger();
    long startNs = meter.scheduleStartNs();
    run(
        job(workload),
        request -> {
          if (calls.incrementAndGet() == 201) {
            meter.stop();
          }
          return Mono.just(request);
        });
    assertTrue(System.nanoTime() - startNs >= 200_000_000);
  }

  @Test
  void arrivalsWaitForNoReply() {
    AtomicInteger calls = new AtomicInteger();
    run(
        job(Workload.ARRIVALS),
        request -> {
          if (calls.incrementAndGet() == 20) {
            meter.stop();
          }
          return calls.get() == 1 ? Mono.just(request) : Mono.never();
        });
    assertEquals(0, meter.operations());
  }

  @ParameterizedTest
  @EnumSource(names = {"BLOCK", "THREADS", "ARRIVALS"})
  void aWrongReplyFailsTheRun(Workload workload) {
    AtomicInteger calls = new AtomicInteger();
    Function<byte[], Mono<byte[]>> echo =
        request -> Mono.just(calls.incrementAndGet() == 5 ? new byte[64] : request);
    var failure = assertThrows(CompletionException.class, () -> run(job(workload), echo));
    assertInstanceOf(CommandFailure.class, failure.getCause());
  }

  private static Job job(Workload workload) {
    return Job.of("echo", "", workload, 64).withRate(1000);
  }

  private void run(Job job, Function<byte[], Mono<byte[]>> echo) {
    ReactiveClient.run(job, () -> new ArrayMessages(job.size()).calls(echo), Flux.never(), meter);
  }
}

package io.rrdma.bench.parts;

import io.rrdma.bench.subject.Job;
import io.rrdma.bench.subject.Meter;
import io.rrdma.bench.subject.Subject;
import io.rrdma.bench.subject.Workload;
import io.rrdma.cli.console.CommandFailure;
import java.util.Set;
import java.util.function.Consumer;

/** One side of {@link NativeCalls}, for a comparison in alternating pairs. */
public record NativeSubject(boolean fromC) implements Subject {
  @Override
  public Set<Workload> workloads() {
    return Set.of(Workload.POST);
  }

  @Override
  public void serve(Job job, String place, Consumer<String> ready, Meter meter) {
    ready.accept("none");
    meter.awaitStop();
  }

  @Override
  public void drive(Job job, String address, Meter meter) {
    NativeCalls calls = new NativeCalls();
    try {
      while (meter.running()) {
        batch(calls, meter);
      }
    } finally {
      calls.close();
    }
  }

  private void batch(NativeCalls calls, Meter meter) {
    long startNs = System.nanoTime();
    long idSum = 0;
    if (fromC) {
      idSum = calls.postAndPollFromC();
    } else {
      for (int i = 0; i < NativeCalls.ROUNDS; i++) {
        idSum = calls.postAndPollFromJava();
      }
    }
    meter.countBatchSince(startNs, NativeCalls.ROUNDS);
    if (idSum == 0) {
      throw new CommandFailure("The completions do not bear their requests' ids");
    }
  }
}

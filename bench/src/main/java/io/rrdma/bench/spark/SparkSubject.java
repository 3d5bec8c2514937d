package io.rrdma.bench.spark;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rrdma.bench.subject.Job;
import io.rrdma.bench.subject.Meter;
import io.rrdma.bench.subject.Subject;
import io.rrdma.bench.subject.Workload;
import io.rrdma.cli.console.CommandFailure;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;

/**
 * The command {@code examples/run spark fetch}, which has a cluster of its own, and runs its job
 * for each line that it is given. It ends with its input, and so with the worker.
 */
public final class SparkSubject implements Subject {
  /** The first turn may have to download Spark. */
  private static final int PATIENCE_SECONDS = 600;

  @Override
  public Set<Workload> workloads() {
    return Set.of(Workload.SHUFFLE, Workload.FETCH_WAIT);
  }

  @Override
  public void serve(Job job, String place, Consumer<String> ready, Meter meter) {
    ready.accept(place);
  }

  @Override
  public void drive(Job job, String address, Meter meter)
      throws IOException, ExecutionException, InterruptedException {
    Path run = Path.of(System.getProperty("rrdma.home", ""), "examples", "run");
    if (!Files.isExecutable(run)) {
      throw new CommandFailure("Spark's rows need " + run + ": run them in a checkout");
    }
    String shuffle = job.engine().isEmpty() ? "stock" : job.engine();
    Process cluster =
        new ProcessBuilder(run.toString(), "spark", "fetch", shuffle)
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    try (Writer cues = cluster.outputWriter(UTF_8)) {
      while (meter.awaitCue()) {
        cues.append(meter.rehearsing() ? "rehearse\n" : "\n").flush();
        String[] times = answer(cluster, meter).split(" ", 2);
        long ns = Long.parseLong(times[job.workload() == Workload.SHUFFLE ? 0 : 1]);
        meter.countSince(System.nanoTime() - ns);
      }
    } finally {
      cluster.onExit().completeOnTimeout(cluster, 5, TimeUnit.SECONDS).join().destroy();
      cluster.onExit().join();
    }
  }

  private static String answer(Process cluster, Meter meter)
      throws ExecutionException, InterruptedException {
    FutureTask<String> reading = new FutureTask<>(cluster.inputReader(UTF_8)::readLine);
    Thread.ofPlatform().daemon().start(reading);
    for (int second = 0; second < PATIENCE_SECONDS; second++) {
      try {
        String line = reading.get(1, TimeUnit.SECONDS);
        if (line == null) {
          throw new CommandFailure("'examples/run spark' ended early");
        }
        return line;
      } catch (TimeoutException _) {
        meter.countBulk(1); // A turn may last longer than the harness waits for progress.
      }
    }
    throw new CommandFailure("'examples/run spark' ran no job in " + PATIENCE_SECONDS + " s");
  }
}

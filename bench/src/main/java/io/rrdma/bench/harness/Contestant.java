package io.rrdma.bench.harness;

import io.rrdma.bench.subject.Job;
import io.rrdma.bench.subject.Workload;
import io.rrdma.cli.console.CommandFailure;
import io.rrdma.cm.Address;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import org.agrona.IoUtil;
import org.jspecify.annotations.Nullable;

/**
 * A job's server and client. They work without a break, and are stopped by a signal between
 * samples: so several contestants can be warm at once, and take turns within a second.
 */
public final class Contestant implements AutoCloseable {
  private static final Duration WARM_UP_STEP = Duration.ofMillis(200);
  private static final int WARM_UP_JOBS = 6;
  private static final int QUIET_STEPS = 5;
  private static final int QUIET_COMPILING_MS = 6;

  private final Job job;
  private final Path scratch;
  private final List<WorkerProcess> workers = new ArrayList<>();
  private final Thread cleaner = new Thread(this::deleteScratch);
  private boolean warm;

  private Contestant(Job job) throws IOException {
    this.job = job;
    this.scratch = Files.createTempDirectory(Path.of("/dev/shm"), "rrdma-bench-");
    Runtime.getRuntime().addShutdownHook(cleaner);
  }

  /**
   * Starts the processes, and runs them until their compilers rest.
   *
   * @param server where the server runs already, or null to start one
   */
  public static Contestant start(
      Job job, Placement placement, @Nullable Address server, Consumer<String> progress)
      throws IOException {
    Subjects.of(job);
    Contestant contestant = new Contestant(job);
    try {
      long startNs = System.nanoTime();
      contestant.launch(placement, server);
      contestant.warmUp(placement.warmUp().multipliedBy(Subjects.of(job).warmUpFactor()));
      contestant.signal("STOP");
      progress.accept(
          String.format(
              Locale.ROOT,
              "  %s: %s after %.1f s",
              job.label(),
              contestant.warm ? "warm" : "STILL COMPILING",
              (System.nanoTime() - startNs) / 1e9));
      return contestant;
    } catch (IOException | RuntimeException e) {
      contestant.close();
      throw e;
    }
  }

  /** Whether the compilers came to rest during the warm-up. */
  public boolean warm() {
    return warm;
  }

  public Sample sample(Duration length, long atLeast) throws IOException {
    signal("CONT");
    List<Interval> intervals = watch(length, atLeast);
    signal("STOP");
    if (intervals.getLast().operations() < atLeast
        || intervals.getLast().bulkBytes() < job.bulkBytes()) {
      throw new CommandFailure(job.label() + " has stalled");
    }
    return Sample.of(job, intervals.getLast(), intervals.size() > 1 ? intervals.getFirst() : null);
  }

  /** The bytes of the server's live objects and off-heap buffers. */
  public long serverFootprint() throws IOException {
    signal("CONT");
    workers.getFirst().ask(SubjectRunner.FOOTPRINT);
    long bytes = Long.parseLong(workers.getFirst().answer());
    signal("STOP");
    return bytes;
  }

  @Override
  public void close() throws IOException {
    workers.forEach(WorkerProcess::askToEnd);
    signal("CONT");
    workers.forEach(WorkerProcess::awaitEnd);
    deleteScratch();
    Runtime.getRuntime().removeShutdownHook(cleaner);
  }

  private void launch(Placement placement, @Nullable Address server) throws IOException {
    String address = server == null ? launchServer(placement) : server.toString();
    workers.add(new WorkerProcess("drive", job, address, placement.clientCores(job.workload())));
  }

  private String launchServer(Placement placement) throws IOException {
    String place =
        switch (job.engine()) {
          case "" -> scratch.toString();
          case "shm" -> "shm://" + scratch.getFileName();
          default -> job.engine() + "://" + placement.host() + ":0";
        };
    workers.add(new WorkerProcess("serve", job, place, placement.cores().subList(0, 1)));
    return workers.getFirst().answer();
  }

  private void warmUp(Duration limit) throws IOException {
    if (job.workload() == Workload.PIPE) {
      // Each pipe is a new JVM, as a user's is. Only the server and the relay can be warmed.
      warm = sample(Duration.ZERO, 1).count() > 0;
      return;
    }
    if (job.workload().onCluster()) {
      warm = repeatsJob(limit);
      return;
    }
    long startNs = System.nanoTime();
    while (watch(Duration.ofMillis(50), 0).getLast().operations() == 0) {
      if (System.nanoTime() - startNs > Duration.ofMinutes(2).toNanos()) {
        throw new CommandFailure(job.label() + " finished no operation in two minutes");
      }
    }
    if (job.workload().sparse()) {
      workers.getLast().ask(SubjectRunner.REHEARSE);
      boolean rehearsed = compilersRest(limit);
      workers.getLast().ask(SubjectRunner.PERFORM);
      warm = compilersRest(limit) && rehearsed;
    } else {
      warm = compilersRest(limit);
    }
  }

  /** A cluster's compilers are in other processes, so its warm-up is a number of jobs. */
  private boolean repeatsJob(Duration limit) throws IOException {
    long jobs = sample(Duration.ZERO, 1).count();
    workers.getLast().ask(SubjectRunner.REHEARSE);
    long startNs = System.nanoTime();
    while (jobs < WARM_UP_JOBS && System.nanoTime() - startNs < limit.toNanos()) {
      jobs += sample(Duration.ZERO, 1).count();
    }
    workers.getLast().ask(SubjectRunner.PERFORM);
    return jobs >= WARM_UP_JOBS;
  }

  private boolean compilersRest(Duration limit) throws IOException {
    long startNs = System.nanoTime();
    int quiet = 0;
    long operations = 0;
    while (quiet < QUIET_STEPS && System.nanoTime() - startNs < limit.toNanos()) {
      List<Interval> sides = watch(WARM_UP_STEP, 0);
      boolean resting = sides.stream().allMatch(side -> side.compilingMs() <= QUIET_COMPILING_MS);
      quiet = resting ? quiet + 1 : 0;
      operations = resting ? operations + sides.getLast().operations() : 0;
    }
    // The compilers of a contestant that stands still rest too.
    return quiet == QUIET_STEPS && operations > 0;
  }

  private List<Interval> watch(Duration length, long atLeast) throws IOException {
    for (WorkerProcess worker : workers) {
      worker.ask(length.toMillis() + " " + (worker.equals(workers.getLast()) ? atLeast : 0));
    }
    List<Interval> intervals = new ArrayList<>();
    for (WorkerProcess worker : workers) {
      intervals.add(worker.interval());
    }
    return intervals;
  }

  private void signal(String name) throws IOException {
    List<String> command = new ArrayList<>(List.of("sh", "-c", "kill -s \"$0\" \"$@\"", name));
    workers.stream()
        .filter(WorkerProcess::alive)
        .forEach(worker -> command.add(String.valueOf(worker.pid())));
    new ProcessBuilder(command)
        .redirectError(ProcessBuilder.Redirect.DISCARD)
        .start()
        .onExit()
        .join();
  }

  private void deleteScratch() {
    IoUtil.delete(scratch.toFile(), true);
  }
}

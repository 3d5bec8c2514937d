package io.rrdma.bench.compare;

import static io.rrdma.bench.subject.Workload.BLOCK;
import static io.rrdma.bench.subject.Workload.LATENCY;
import static io.rrdma.bench.subject.Workload.LOAD;
import static io.rrdma.bench.subject.Workload.PIPELINE;
import static io.rrdma.bench.subject.Workload.POST;
import static io.rrdma.bench.subject.Workload.READ;
import static io.rrdma.bench.subject.Workload.STREAM;
import static io.rrdma.bench.subject.Workload.WRITE;

import io.rrdma.bench.subject.Job;
import io.rrdma.bench.subject.Workload;
import io.rrdma.cli.console.Sizes;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A job of ours beside others.
 *
 * @param group a name that selects several comparisons
 * @param rivals the ratio is taken against the best of these
 * @param context measured only to be shown
 * @param target the highest ratio of times, or the lowest ratio of rates, that we aim for
 */
record Comparison(
    String name,
    String group,
    String title,
    Job ours,
    List<Job> rivals,
    List<Job> context,
    @Nullable Double target) {
  private static final int MIB = 1 << 20;

  static List<Comparison> all() {
    List<Comparison> all =
        new ArrayList<>(
            List.of(
                main("latency", "Embedded round trip", embedded(LATENCY, 64), 1.15, "aeron-ipc")
                    .beside("flag"),
                main("mono", "Mono round trip", flux("shm", LATENCY, 64), 1.6, "aeron-ipc"),
                main("mono-rsocket", "Mono round trip", flux("shm", LATENCY, 64), 0.1, "rsocket")
                    .beside("grpc"),
                main(
                    "stream",
                    "Embedded stream",
                    embedded(STREAM, 64),
                    1.2,
                    "aeron-ipc",
                    "aeron-ipc-pausing"),
                main("flux-stream", "Flux stream", flux("shm", STREAM, 64), 10.0, "rsocket")
                    .beside("grpc"),
                main("pipeline", "64 requests in flight", flux("shm", PIPELINE, 64), 8.0, "rsocket")
                    .beside("grpc"),
                main("large-stream", "Flux stream", flux("shm", STREAM, MIB), 1.5, "rsocket")
                    .beside("memcpy"),
                main(
                    "block",
                    "block() from an application thread",
                    flux("shm", BLOCK, 64),
                    1 / 3.0,
                    "rsocket",
                    "rsocket-sleeping"),
                main("iwarp-mono", "Mono round trip", flux("iwarp", LATENCY, 64), 1.15, "tcp")
                    .beside("aeron-udp"),
                main("iwarp-stream", "Flux stream", flux("iwarp", STREAM, 64), 5.0, "rsocket"),
                main("read", "One-sided read", embedded(READ, MIB), 0.8, "memcpy"),
                main("write", "One-sided write", embedded(WRITE, MIB), null, "memcpy")));
    all.add(
        of(
            "iwarp-latency",
            "other",
            "Embedded round trip",
            Job.of("embedded", "iwarp", LATENCY, 64),
            null,
            "tcp"));
    all.add(
        of(
            "native",
            "other",
            "One post and one poll on a stand-in provider",
            Job.of("ffm", "", POST, 64),
            null,
            "c"));
    all.add(
        of(
            "rsocket",
            "integrations",
            "RSocket round trip",
            Job.of("rsocket-over", "shm", LATENCY, 64),
            0.25,
            "rsocket"));
    all.add(
        of(
            "ratis",
            "integrations",
            "Writes committed by three Ratis servers",
            Job.of("ratis-shm", "", PIPELINE, 64),
            1.0,
            "ratis-grpc"));
    for (long rate : new long[] {50_000, 500_000}) {
      String thousands = rate / 1000 + "k";
      all.add(
          of(
              "load-" + thousands,
              "load",
              "Round trip at " + thousands + " requests a second",
              embedded(LOAD, 64).withRate(rate),
              null,
              "aeron-ipc"));
    }
    for (int size : new int[] {16, 256, 4096, 65536, MIB}) {
      String suffix = Sizes.format(size).replaceAll(" |i?B", "").toLowerCase(Locale.ROOT);
      all.add(
          of(
              "latency-" + suffix,
              "sweep",
              "Embedded round trip",
              embedded(LATENCY, size),
              null,
              "aeron-ipc"));
      all.add(
          of(
              "stream-" + suffix,
              "sweep",
              "Embedded stream",
              embedded(STREAM, size),
              null,
              "aeron-ipc",
              "aeron-ipc-pausing"));
    }
    for (String engine : List.of("shm", "iwarp")) {
      Job alone = Job.of("embedded", engine, LATENCY, 64);
      for (int idle : new int[] {200, 2000}) {
        all.add(
            new Comparison(
                "idle-" + engine + "-" + idle,
                "idle",
                "Round trip beside " + idle + " idle connections",
                alone.withIdleConnections(idle),
                List.of(alone),
                List.of(),
                1.3));
      }
    }
    return all;
  }

  /** Whether it holds the library itself to a target, or to one of the {@link Bound}s. */
  boolean bounded() {
    return List.of("main", "other", "idle").contains(group);
  }

  Comparison withoutContext() {
    return new Comparison(name, group, title, ours, rivals, List.of(), target);
  }

  /** The same job, against another build of the library in place of the peers. */
  Comparison besideBuild(Path jars) {
    return new Comparison(
        name, group, title, ours, List.of(ours.withBuild(jars.toString())), List.of(), null);
  }

  /** Ours, then the rivals, then the context. */
  List<Job> jobs() {
    return Stream.of(List.of(ours), rivals, context).flatMap(List::stream).toList();
  }

  String heading() {
    return title
        + (ours.engine().isEmpty() ? "" : ", " + ours.engine())
        + ", "
        + Sizes.format(ours.size());
  }

  private Comparison beside(String peer) {
    return new Comparison(name, group, title, ours, rivals, List.of(ours.forPeer(peer)), target);
  }

  private static Comparison main(
      String name, String title, Job ours, @Nullable Double target, String... rivals) {
    return of(name, "main", title, ours, target, rivals);
  }

  private static Comparison of(
      String name,
      String group,
      String title,
      Job ours,
      @Nullable Double target,
      String... rivals) {
    return new Comparison(
        name, group, title, ours, Stream.of(rivals).map(ours::forPeer).toList(), List.of(), target);
  }

  private static Job embedded(Workload workload, int size) {
    return Job.of("embedded", "shm", workload, size);
  }

  private static Job flux(String engine, Workload workload, int size) {
    return Job.of("flux", engine, workload, size);
  }
}

package io.rrdma.bench.compare;

import static io.rrdma.bench.compare.Comparison.row;
import static io.rrdma.bench.subject.Workload.ARRIVALS;
import static io.rrdma.bench.subject.Workload.BLOCK;
import static io.rrdma.bench.subject.Workload.BULK;
import static io.rrdma.bench.subject.Workload.BULK_BLOCK;
import static io.rrdma.bench.subject.Workload.FETCH_WAIT;
import static io.rrdma.bench.subject.Workload.LATENCY;
import static io.rrdma.bench.subject.Workload.LOAD;
import static io.rrdma.bench.subject.Workload.LOAN;
import static io.rrdma.bench.subject.Workload.PAUSED;
import static io.rrdma.bench.subject.Workload.PIPE;
import static io.rrdma.bench.subject.Workload.PIPELINE;
import static io.rrdma.bench.subject.Workload.POST;
import static io.rrdma.bench.subject.Workload.READ;
import static io.rrdma.bench.subject.Workload.SHUFFLE;
import static io.rrdma.bench.subject.Workload.STREAM;
import static io.rrdma.bench.subject.Workload.THREADS;
import static io.rrdma.bench.subject.Workload.WRITE;

import io.rrdma.bench.subject.Job;
import io.rrdma.bench.subject.Workload;
import io.rrdma.cli.console.Sizes;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;

/** Every comparison, with its target. */
final class Catalogue {
  private static final int KIB = 1 << 10;
  private static final int MIB = 1 << 20;
  private static final String[] AERON_STREAMS = {"aeron-ipc", "aeron-ipc-pausing"};
  private static final String[] RSOCKET_CLIENTS = {"rsocket", "rsocket-sleeping"};

  /** With the groups sizes and bulk, these make up the selection 'speed'. */
  private static final Set<String> SPEED =
      Set.of("latency", "mono", "stream", "write", "block-paused");

  private Catalogue() {}

  static List<Comparison> all() {
    return Stream.of(main(), sizes(), threads(), bulk(), tls(), netty(), other(), idle(), spark())
        .flatMap(List::stream)
        .toList();
  }

  /** Spark's rows download Spark, and so run only if they are named. */
  static boolean runsUnasked(Comparison comparison) {
    return !comparison.group().equals("spark");
  }

  /** The comparison of that name, or those of that group or selection. */
  static List<Comparison> select(String name) {
    Stream<Comparison> all = all().stream();
    return switch (name) {
      case "targets" ->
          all.filter(c -> Set.of("other", "bulk").contains(c.group()) || c.target() != null)
              .filter(c -> !Set.of("integrations", "netty").contains(c.group()))
              .filter(Catalogue::runsUnasked)
              .map(Comparison::withoutContext)
              .toList();
      case "speed" ->
          all.filter(c -> SPEED.contains(c.name()) || Set.of("sizes", "bulk").contains(c.group()))
              .toList();
      default -> all.filter(c -> c.name().equals(name) || c.group().equals(name)).toList();
    };
  }

  private static List<Comparison> main() {
    String group = "main";
    Job mono = flux("shm", LATENCY, 64);
    return List.of(
        row("latency", group, "Embedded round trip", embedded(LATENCY, 64), 1.0, "aeron-ipc")
            .beside("flag"),
        row("mono", group, "Mono round trip", mono, 1.2, "aeron-ipc"),
        row("mono-rsocket", group, "Mono round trip", mono, 0.1, "rsocket").beside("grpc"),
        row("stream", group, "Embedded stream", embedded(STREAM, 64), 1.5, AERON_STREAMS),
        row("flux-stream", group, "Flux stream", flux("shm", STREAM, 64), 10.0, "rsocket")
            .beside("grpc"),
        row("pipeline", group, "64 requests in flight", flux("shm", PIPELINE, 64), 8.0, "rsocket")
            .beside("grpc"),
        row(
                "block",
                group,
                "block() from an application thread",
                flux("shm", BLOCK, 64),
                1 / 3.0,
                RSOCKET_CLIENTS)
            .beside("grpc"),
        row("iwarp-mono", group, "Mono round trip", flux("iwarp", LATENCY, 64), 1.15, "tcp")
            .beside("aeron-udp"),
        row("iwarp-stream", group, "Flux stream", flux("iwarp", STREAM, 64), 5.0, "rsocket"),
        row("read", group, "One-sided read", embedded(READ, MIB), 0.8, "memcpy"),
        row("write", group, "One-sided write", embedded(WRITE, MIB), 0.5, "memcpy"));
  }

  private static List<Comparison> sizes() {
    String group = "sizes";
    List<Comparison> all = new ArrayList<>();
    for (int size : new int[] {KIB, 4 * KIB, 64 * KIB, MIB}) {
      double time = size < 64 * KIB ? 1.0 : 0.7;
      all.add(
          row(
              sized("latency", size),
              group,
              "Embedded round trip",
              embedded(LATENCY, size),
              time,
              "aeron-ipc"));
      all.add(
          row(
              sized("stream", size),
              group,
              "Embedded stream",
              embedded(STREAM, size),
              1.5,
              AERON_STREAMS));
    }
    for (int size : new int[] {64 * KIB, MIB}) {
      Job overTcp = Job.of("embedded", "iwarp", STREAM, size);
      all.add(
          row(
              sized("flux-stream", size),
              group,
              "Flux stream",
              flux("shm", STREAM, size),
              3.0,
              "rsocket"));
      all.add(row(sized("iwarp-bulk", size), group, "Embedded stream", overTcp, 0.85, "tcp"));
    }
    return all;
  }

  private static List<Comparison> threads() {
    String group = "threads";
    Job callers = flux("shm", THREADS, 64);
    Job arrivals = flux("shm", ARRIVALS, 64).withRate(10_000);
    // Our loops sleep in a pause, so the rival's do too. One that burns both cores is shown beside.
    return List.of(
        row(
                "block-paused",
                group,
                "block() with pauses of 1 ms",
                flux("shm", PAUSED, 64),
                0.35,
                "rsocket-no-polling")
            .beside("grpc", "rsocket"),
        row("block-8", group, "block() from 8 threads", callers.withDepth(8), null, RSOCKET_CLIENTS)
            .beside("grpc"),
        row(
                "block-1000",
                group,
                "block() from 1,000 virtual threads",
                callers.withDepth(1000),
                null,
                RSOCKET_CLIENTS)
            .beside("grpc"),
        row(
                "arrivals",
                group,
                "10k calls a second from an application thread",
                arrivals,
                null,
                RSOCKET_CLIENTS)
            .beside("grpc"));
  }

  private static List<Comparison> bulk() {
    String group = "bulk";
    List<Comparison> all = new ArrayList<>();
    all.add(
        row("loan", group, "Round trip of a loan", embedded(LOAN, MIB), 2.0)
            .against(embedded(LOAN, 64)));
    Job delayed = Job.of("pipe-10ms", "iwarp", PIPE, 256 * MIB);
    all.add(
        row("pipe-delay", group, "rrdma pipe over a round trip of 10 ms", delayed, 2.0)
            .against(Job.of("pipe-0ms", "iwarp", PIPE, delayed.size())));
    for (String engine : List.of("shm", "iwarp")) {
      String name = "beside-bulk-" + engine;
      all.add(
          row(
              name,
              group,
              "p99 of calls on the loop beside a transfer",
              flux(engine, BULK, 64),
              null,
              "rsocket"));
      all.add(
          row(
              name + "-block",
              "threads",
              "p99 of block() beside a transfer",
              flux(engine, BULK_BLOCK, 64),
              null,
              "rsocket-sleeping"));
    }
    return all;
  }

  private static List<Comparison> tls() {
    Job mono = Job.of("flux-tls", "iwarp", LATENCY, 64);
    Job stream = Job.of("flux-tls", "iwarp", STREAM, 64 * KIB);
    String[] rsocket = {"rsocket-tls", "rsocket-tls-jdk"};
    return List.of(
        row("tls-mono", "tls", "Mono round trip with TLS", mono, 0.5, "grpc-tls"),
        row("tls-stream-64k", "tls", "Flux stream with TLS", stream, 1.0, rsocket));
  }

  private static List<Comparison> netty() {
    return Stream.concat(netty("shm", 0.25, 0.6, 2.0), netty("iwarp", 1.15, 1.15, 0.85)).toList();
  }

  private static Stream<Comparison> netty(
      String engine, double echoTime, double callTime, double streamRate) {
    String group = "netty";
    Job echo = Job.of("netty", engine, LATENCY, 64);
    Job call = Job.of("grpc-over", engine, LATENCY, 64);
    Job stream = Job.of("netty", engine, STREAM, 64 * KIB);
    return Stream.of(
        row("netty-echo-" + engine, group, "Netty echo", echo, echoTime, "epoll")
            .beside("epoll-polling"),
        row("netty-grpc-" + engine, group, "Unary gRPC call", call, callTime, "grpc-no-polling")
            .beside("grpc"),
        row("netty-stream-" + engine, group, "Netty stream", stream, streamRate, "epoll")
            .beside("epoll-polling"));
  }

  private static List<Comparison> other() {
    Job iwarp = Job.of("embedded", "iwarp", LATENCY, 64);
    Job post = Job.of("ffm", "", POST, 64);
    Job rsocket = Job.of("rsocket-over", "shm", LATENCY, 64);
    Job ratis = Job.of("ratis-shm", "", PIPELINE, 64);
    return List.of(
        row("iwarp-latency", "other", "Embedded round trip", iwarp, null, "tcp"),
        row("native", "other", "One post and one poll on a stand-in provider", post, null, "c"),
        row("rsocket", "integrations", "RSocket round trip", rsocket, 0.25, "rsocket"),
        row(
            "ratis",
            "integrations",
            "Writes committed by three Ratis servers",
            ratis,
            1.0,
            "ratis-grpc"),
        load(50),
        load(500));
  }

  private static Comparison load(int thousands) {
    String title = "Round trip at " + thousands + "k requests a second";
    Job job = embedded(LOAD, 64).withRate(thousands * 1000L);
    return row("load-" + thousands + "k", "load", title, job, null, "aeron-ipc");
  }

  private static List<Comparison> idle() {
    List<Comparison> all = new ArrayList<>();
    for (String engine : List.of("shm", "iwarp")) {
      Job alone = Job.of("embedded", engine, LATENCY, 64);
      for (int idle : new int[] {200, 2000}) {
        String title = "Round trip beside " + idle + " idle connections";
        all.add(
            row("idle-" + engine + "-" + idle, "idle", title, alone.withIdleConnections(idle), 1.3)
                .against(alone));
      }
    }
    return all;
  }

  private static List<Comparison> spark() {
    int bytes = 512 * MIB;
    String title = "A Spark job that reads a shuffle";
    Job iwarp = Job.of("spark", "iwarp", SHUFFLE, bytes);
    Job shm = Job.of("spark", "shm", SHUFFLE, bytes);
    Job wait = Job.of("spark", "shm", FETCH_WAIT, bytes);
    return List.of(
        row("spark-iwarp", "spark", title, iwarp, 1.0, "spark-stock"),
        row("spark-shm", "spark", title, shm, null, "spark-stock"),
        row("spark-shm-fetch", "spark", "A Spark job's wait for blocks", wait, 0.8, "spark-stock"));
  }

  private static String sized(String name, int size) {
    return name + "-" + Sizes.format(size).replaceAll(" |i?B", "").toLowerCase(Locale.ROOT);
  }

  private static Job embedded(Workload workload, int size) {
    return Job.of("embedded", "shm", workload, size);
  }

  private static Job flux(String engine, Workload workload, int size) {
    return Job.of("flux", engine, workload, size);
  }
}

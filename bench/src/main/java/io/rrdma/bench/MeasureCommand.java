package io.rrdma.bench;

import com.google.gson.JsonObject;
import io.rrdma.bench.harness.Contestant;
import io.rrdma.bench.harness.Placement;
import io.rrdma.bench.harness.Sample;
import io.rrdma.bench.harness.Subjects;
import io.rrdma.bench.subject.Job;
import io.rrdma.bench.subject.Workload;
import io.rrdma.cli.console.CommandFailure;
import io.rrdma.cli.console.Json;
import io.rrdma.cli.console.Report;
import io.rrdma.cli.console.Seconds;
import io.rrdma.cli.console.Sizes;
import io.rrdma.cm.Address;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** One measurement. The short options are perftest's. */
@Command(sortOptions = false, abbreviateSynopsis = true)
abstract class MeasureCommand implements Callable<Integer> {
  private final Workload workload;

  @Parameters(
      arity = "0..1",
      paramLabel = "HOST|ADDRESS",
      description = "Where 'rrdma bench server' runs. Default: start a server here.")
  private @Nullable String server;

  @Mixin private Target target = new Target();

  @Option(
      names = "--peer",
      paramLabel = "NAME",
      description = "Measure a peer instead: " + Subjects.PEERS + ".")
  private @Nullable String peer;

  @Option(
      names = {"-s", "--size"},
      paramLabel = "BYTES",
      converter = Sizes.Bytes.class,
      description = "Default: 64.")
  private int size = 64;

  @Option(
      names = {"-a", "--all"},
      description = "Measure each size from 2 bytes to 8 MiB.")
  private boolean allSizes;

  @Option(
      names = {"-D", "--duration"},
      paramLabel = "TIME",
      converter = Seconds.class,
      description = "How long to measure, after the warm-up. Default: 2s, or none with -n.")
  private @Nullable Duration duration;

  @Option(
      names = {"-n", "--iters"},
      paramLabel = "N",
      converter = Sizes.Count.class,
      description = "Go on until at least this many operations are done.")
  private @Nullable Long iterations;

  @Option(
      names = {"-t", "--depth", "--tx-depth"},
      paramLabel = "N",
      description = "Operations in flight, for pipeline, threads, load, arrivals, read and write.")
  private @Nullable Integer depth;

  @Option(
      names = "--rate",
      paramLabel = "N",
      converter = Sizes.Count.class,
      description = "Requests a second, for load and arrivals. Default: 50k.")
  private long rate = 50_000;

  @Option(
      names = "--idle",
      paramLabel = "N",
      description = "Idle connections that the embedded server holds meanwhile.")
  private int idle;

  @Option(
      names = "--perftest",
      description = "Print perftest's columns, where a send's latency is half a round trip.")
  private boolean perftest;

  @Option(names = "--report_gbits", description = "As --perftest, with bandwidth in Gb/s.")
  private boolean gigabits;

  @Option(
      names = {"-R", "--rdma_cm", "-F", "--CPU-freq"},
      description = "Accepted as perftest's, and always in force.")
  @SuppressWarnings("unused")
  private boolean implied;

  @Option(
      names = {"-d", "--ib-dev", "-i", "--ib-port", "-x", "--gid-index"},
      hidden = true)
  private @Nullable String device;

  @Mixin private Placement placement = new Placement();
  @Mixin private Report report = new Report();

  MeasureCommand(Workload workload) {
    this.workload = workload;
  }

  @Override
  public Integer call() throws IOException {
    if (device != null) {
      throw CommandFailure.usage(
          "The server's IP address chooses the device, its port and its GID: leave out -d, -i and -x");
    }
    Address address = server == null ? null : target.address(server);
    if (peer != null && address != null) {
      throw CommandFailure.usage(
          "Peers are measured on one host only: leave out --peer or the server");
    }
    if (idle != 0 && (peer != null || !target.api().equals("embedded"))) {
      throw CommandFailure.usage("--idle needs --api embedded");
    }
    if (depth != null && Job.of("", "", workload, 1).depth() == 1) {
      throw CommandFailure.usage(
          "--depth is for pipeline, threads, load, arrivals, read and write");
    }
    List<JsonObject> results = new ArrayList<>();
    for (int bytes :
        allSizes
            ? IntStream.rangeClosed(1, 23).map(power -> 1 << power).toArray()
            : new int[] {size}) {
      Job job = job(address, bytes);
      Sample sample;
      try (Contestant contestant = Contestant.start(job, placement, address, report::progress)) {
        sample =
            contestant.sample(
                Objects.requireNonNullElse(
                    duration, Duration.ofSeconds(iterations == null ? 2 : 0)),
                Objects.requireNonNullElse(iterations, 1L));
      }
      if (!report.json()) {
        boolean first = results.isEmpty();
        report.print(
            sample,
            out ->
                out.print(
                    perftest || gigabits
                        ? SampleText.perftest(job, sample, gigabits, first)
                        : SampleText.plain(job, sample)));
      }
      JsonObject result = Json.GSON.toJsonTree(job).getAsJsonObject();
      result.asMap().putAll(Json.GSON.toJsonTree(sample).getAsJsonObject().asMap());
      results.add(result);
    }
    report.print(allSizes ? results : results.getFirst(), _ -> {});
    return 0;
  }

  private Job job(@Nullable Address address, int bytes) {
    Job job =
        Job.of(
                target.api(),
                address == null ? target.localEngine() : address.scheme(),
                workload,
                bytes)
            .withRate(workload.scheduled() ? rate : 0)
            .withIdleConnections(idle);
    job = depth == null ? job : job.withDepth(depth);
    return peer == null ? job : job.forPeer(peer.strip().toLowerCase(Locale.ROOT));
  }
}

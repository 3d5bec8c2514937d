package io.rrdma.stress;

import io.rrdma.reactor.CallCounter;
import io.rrdma.reactor.CallException;
import io.rrdma.reactor.RdmaEndpoint;
import io.rrdma.transport.Counter;
import io.rrdma.transport.Transport;
import io.rrdma.transport.settings.Quantities;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import reactor.core.publisher.Hooks;

/** Runs rounds of load and faults, reads the gauges between them, and gives the verdict. */
@Command(
    name = "soak",
    description =
        "Checked calls and loans on shm and iwarp, while clients and servers come and go and a"
            + " second process is frozen and killed. Then a server runs short of memory."
            + " Exits 1 if a call goes wrong or anything leaks.")
public final class Soak implements Callable<Integer> {
  private static final Duration SETTLING = Duration.ofSeconds(15);

  /** A run in which one of these never happened has not shown what it should. */
  private static final List<String> REQUIRED =
      List.of(
          "calls completed",
          "calls cancelled",
          "calls past their deadline",
          "calls failed by a fault",
          "reads completed",
          "loans released",
          "loans that outlived a failed peer",
          "bursts with a pool",
          "bursts with a grown window",
          "processes frozen",
          "processes killed");

  @Option(names = "--time", description = "How long the load lasts, such as 20min. Default: 30s.")
  private Duration time = Duration.ofSeconds(30);

  @Option(names = "--seed", description = "Chooses the calls and faults. Default: a random one.")
  private long seed = new SplittableRandom().nextLong(Long.MAX_VALUE);

  @Option(names = "--shortage-only", description = "Run only the round that is short of memory.")
  private boolean shortageOnly;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this.")
  boolean help;

  private final Findings findings = new Findings();

  private Soak() {}

  public static void main(String[] arguments) {
    System.exit(
        new CommandLine(new Soak())
            .registerConverter(Duration.class, Quantities::parseDuration)
            .execute(arguments));
  }

  @Override
  public Integer call() throws Exception {
    // An operator drops the error of a call that ends as it is cancelled. Any other is a fault.
    Hooks.onErrorDropped(
        error -> {
          if (!(error instanceof CallException)) {
            findings.violate(error);
          }
        });
    Path directory = Files.createTempDirectory(Path.of("/dev/shm"), "rrdma-soak");
    Runtime.getRuntime().addShutdownHook(new Thread(() -> remove(directory)));
    SoakService service = new SoakService(findings, directory.toString());
    List<String> problems = shortageOnly ? new ArrayList<>() : soak(service);
    List.of("shm://short", "iwarp://127.0.0.1:0").forEach(new Shortage(service)::run);
    try (Stream<Path> files = Files.walk(directory)) {
      files
          .filter(file -> !Files.isDirectory(file))
          .forEach(file -> problems.add(file + " is left"));
    }
    findings.counts().forEach((event, count) -> System.out.printf("%,14d %s%n", count, event));
    Stream.concat(
            shortageOnly ? Stream.empty() : REQUIRED.stream(),
            Stream.of("calls failed by a shortage"))
        .filter(event -> !findings.counts().containsKey(event))
        .forEach(event -> problems.add("no " + event));
    if (findings.violations() > 0) {
      problems.addFirst(findings.violations() + " violations");
    }
    System.out.println(
        problems.isEmpty()
            ? "PASSED: every call ended as it should"
                + (shortageOnly ? "" : ", and every gauge is flat")
            : "FAILED with seed " + seed + ": " + String.join("; ", problems));
    return problems.isEmpty() ? 0 : 1;
  }

  private List<String> soak(SoakService service) throws Exception {
    int rounds = Math.clamp(time.toSeconds() / 8, 4, 20);
    System.out.printf("%d rounds in %s, seed %d%n", rounds, Quantities.format(time), seed);
    List<Round.Clients> clients =
        Site.open(service).stream().map(site -> new Round.Clients(service, site)).toList();
    List<RdmaEndpoint> lasting =
        clients.stream()
            .<RdmaEndpoint>flatMap(
                it -> Stream.of(it.roaming(), it.sheltered(), it.site().server()))
            .toList();
    var depots = new Round.Depots(new Depot(service, true), new Depot(service, false));
    SplittableRandom random = new SplittableRandom(seed);
    Readings readings = new Readings(Math.max(2, rounds / 4), SETTLING);
    System.out.println(Readings.titles());
    for (int i = 0; i < rounds && findings.violations() == 0; i++) {
      new Round(service, random, time.dividedBy(rounds)).run(clients, depots);
      for (Depot depot : depots.both()) {
        awaitIdle(() -> depot.clear() && holdsNothing(depot.transport()), depot.transport()::dump);
      }
      for (RdmaEndpoint endpoint : lasting) {
        awaitIdle(() -> isIdle(endpoint), endpoint::dump);
      }
      System.out.println(readings.take());
    }
    System.out.println(readings.bounds());
    lasting.forEach(RdmaEndpoint::close);
    depots.both().forEach(Depot::close);
    List<String> problems = new ArrayList<>();
    readings.grown().forEach(gauge -> problems.add(gauge.title + " grew"));
    return problems;
  }

  private void awaitIdle(BooleanSupplier idle, Supplier<String> dump) throws InterruptedException {
    for (long endNs = System.nanoTime() + SETTLING.toNanos(); !idle.getAsBoolean(); ) {
      if (System.nanoTime() - endNs > 0) {
        findings.violate(new AssertionError("Work is left after a round in " + dump.get()));
        return;
      }
      Thread.sleep(10);
    }
  }

  private static boolean isIdle(RdmaEndpoint endpoint) {
    return endpoint.count(CallCounter.PEERS) <= 1
        && endpoint.count(CallCounter.OPEN_CALLS) == 0
        && endpoint.count(CallCounter.BUFFERED_BYTES) == 0
        && holdsNothing(endpoint.transport());
  }

  /** Pools and windows that had not yet shrunk would raise the warm-up's readings over a leak. */
  private static boolean holdsNothing(Transport transport) {
    return Stream.of(
            Counter.SEND_BUFFERS_IN_USE,
            Counter.REASSEMBLY_BYTES,
            Counter.KEPT_BYTES,
            Counter.SHARED_BYTES,
            Counter.WINDOW_BYTES)
        .allMatch(level -> transport.count(level) == 0);
  }

  private static void remove(Path directory) {
    try (Stream<Path> files = Files.walk(directory)) {
      files.sorted(Comparator.reverseOrder()).forEach(file -> file.toFile().delete());
    } catch (IOException e) {
      System.err.println("Cannot remove " + directory + ": " + e);
    }
  }
}

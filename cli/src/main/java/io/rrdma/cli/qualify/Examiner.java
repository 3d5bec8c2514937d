package io.rrdma.cli.qualify;

import io.rrdma.cli.console.CommandFailure;
import io.rrdma.cli.doctor.DevicePath;
import io.rrdma.cli.qualify.Qualification.Mark;
import io.rrdma.cli.qualify.Qualification.Status;
import io.rrdma.cm.Address;
import io.rrdma.verbs.RdmaException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The client's side of a run: every check and measurement in turn, and then the report. */
final class Examiner {
  private final Station station;
  private final Visit visit;
  private final Duration time;
  private final Consumer<String> progress;
  private final String started = Instant.now().truncatedTo(ChronoUnit.SECONDS).toString();

  // Another thread reports what there is so far, if that of the run is stuck.
  private final List<Mark> marks = new CopyOnWriteArrayList<>();
  private final List<PerftestRun> perftest = new CopyOnWriteArrayList<>();
  private volatile String current = "";
  private volatile @Nullable String engine;
  private volatile @Nullable EndFacts client;
  private volatile @Nullable EndFacts listener;
  private volatile TripTiming.@Nullable Trips trips;
  private volatile StreamTiming.@Nullable Rate sends;
  private volatile StreamTiming.@Nullable Rate reads;

  /** The first connection, or after the teardown the one that brings the report. */
  private @Nullable Circuit main;

  Examiner(Station station, Address address, Duration time, Consumer<String> progress) {
    this.station = station;
    this.time = time;
    this.progress = progress;
    visit = new Visit(station, address.toString(), UUID.randomUUID().toString(), time);
  }

  Qualification run(Duration wait) throws InterruptedException {
    try {
      station.supervise(() -> examine(wait));
    } catch (CommandFailure | RdmaException e) {
      marks.add(new Mark(current, Status.FAILED, String.valueOf(e.getMessage())));
    }
    return report();
  }

  private void examine(Duration wait) {
    attempt("connection", () -> connect(wait));
    apart("sizes", circuit -> new MessageChecks(circuit).sizes());
    apart("order", circuit -> new MessageChecks(circuit).order());
    apart("read", GrantChecks::read);
    apart("write", GrantChecks::write);
    if (isListening() && !main().connection.supportsAtomics()) {
      marks.add(new Mark("atomics", Status.UNSUPPORTED, "one end or both have none"));
    } else {
      apart("atomics", GrantChecks::atomics);
    }
    apart("rights", circuit -> new RefusalChecks(main(), circuit).rights());
    apart("revoke", circuit -> new RefusalChecks(main(), circuit).revoked());
    apart("stale key", circuit -> new RefusalChecks(main(), circuit).reused());
    check("killed peer", () -> DoomedPeer.check(visit, main()));
    // On the only connection, so that no other's heartbeats are counted.
    check("round trips", this::timeTrips);
    apart("send stream", this::timeSends);
    apart("read stream", this::timeReads);
    Stream.of(Perftest.values()).forEach(program -> perftest.add(compare(program)));
    check("teardown", this::tearDown);
    if (isListening()) {
      current = "report";
      main().tell(Order.REPORT, report());
    }
  }

  private String connect(Duration wait) {
    Address peer = Address.parse(visit.address);
    try {
      Circuit first = Circuit.open(station, visit.address, 0, wait);
      peer = first.connection.remoteAddress();
      engine = peer.scheme();
      listener = visit.greet(first);
      main = first;
      return "over " + engine + ": " + first.connection.engineReason();
    } finally {
      Address to = peer;
      client =
          EndFacts.here(
              station.options,
              to.scheme().equals("rdma"),
              () -> DevicePath.toward(to, station.options.source().toward(to)));
    }
  }

  private String timeTrips() {
    TripTiming.Trips timed = new TripTiming(main()).measure(time);
    trips = timed;
    return timed.count() + " echoed";
  }

  private String timeSends(Circuit circuit) {
    StreamTiming.Rate rate = new StreamTiming(circuit, time).sends();
    sends = rate;
    return rate.count() + " arrived";
  }

  private String timeReads(Circuit circuit) {
    StreamTiming.Rate rate = new StreamTiming(circuit, time).reads();
    reads = rate;
    return rate.count() + " completed";
  }

  private PerftestRun compare(Perftest program) {
    DevicePath path = client == null ? null : client.path();
    StreamTiming.Rate rate = program == Perftest.IB_SEND_BW ? sends : reads;
    TripTiming.Trips timed = trips;
    if (engine != null && !engine.equals("rdma")) {
      return PerftestRun.not(program, "perftest needs an RDMA device, and the engine is " + engine);
    }
    if (!isListening() || path == null) {
      return PerftestRun.not(program, "not run");
    }
    begin(program.file());
    boolean ipv6 = path.source().contains(":");
    // It spins at both ends, so where they share a processor its round trips are far slower.
    Perftest.Job job =
        program == Perftest.IB_SEND_LAT
            ? program.job(TripTiming.BYTES, timed == null ? 0 : timed.count() / 4, ipv6)
            : program.job(
                rate == null ? 8192 : rate.bytes(), rate == null ? 0 : rate.count(), ipv6);
    return PerftestRun.of(main(), path, job, station.timeout.plus(time));
  }

  /** Both ends close their transports, and then meet again to compare notes. */
  private String tearDown() {
    main().tell(Order.TEAR_DOWN, true);
    main().finish();
    List<String> ours = station.tearDown();
    main = visit.join(visit.newSeat(), station.timeout.multipliedBy(3));
    List<String> theirs = List.of(main().ask(Order.REMAINS, true, String[].class));
    Station.require(
        ours.isEmpty() && theirs.isEmpty(),
        "The client has left %s, and the listener %s".formatted(ours, theirs));
    return "no connection, buffer, grant or pinned page is left, and the address is free";
  }

  /** Runs a check on a connection of its own, so that its failure spoils no other. */
  private void apart(String name, Function<Circuit, String> check) {
    check(
        name,
        () -> {
          try (Circuit circuit = visit.join()) {
            return check.apply(circuit);
          }
        });
  }

  private void check(String name, Supplier<String> check) {
    if (isListening()) {
      attempt(name, check);
    } else {
      RdmaException cause = main == null ? null : main.cause();
      boolean said = marks.getLast().status().isBad();
      String why = cause == null || said ? "" : String.valueOf(cause.getMessage());
      marks.add(new Mark(name, Status.NOT_RUN, why));
    }
  }

  private void attempt(String name, Supplier<String> check) {
    begin(name);
    try {
      marks.add(new Mark(name, Status.PASSED, check.get()));
    } catch (CommandFailure | RdmaException e) {
      marks.add(new Mark(name, Status.FAILED, String.valueOf(e.getMessage())));
    } catch (RuntimeException e) {
      marks.add(new Mark(name, Status.FAILED, e.toString()));
    }
  }

  private void begin(String name) {
    current = name;
    progress.accept(name);
  }

  private boolean isListening() {
    return main != null && !main.isOver();
  }

  private Circuit main() {
    return Objects.requireNonNull(main);
  }

  private Qualification report() {
    StreamTiming.Rate sent = sends;
    return new Qualification(
        marks.stream().noneMatch(mark -> mark.status().isBad()),
        started,
        visit.address,
        engine,
        client,
        listener,
        List.copyOf(marks),
        sent == null ? null : sent.completionsPerSend(),
        trips,
        sent,
        reads,
        List.copyOf(perftest));
  }
}

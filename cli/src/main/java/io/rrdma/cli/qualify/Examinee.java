package io.rrdma.cli.qualify;

import io.rrdma.cli.doctor.DevicePath;
import io.rrdma.cm.Address;
import io.rrdma.transport.Listener;
import java.net.InetAddress;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The listener's side of a run. It serves the first client that greets it, and then ends. */
final class Examinee {
  private static final int MOST_SEATS = 64;

  /** More steps than a run has, each of which the client bounds. */
  private static final int MOST_STEPS = 40;

  private static final long LONGEST_STEP_MS = Duration.ofHours(2).toMillis();

  private final Station station;
  private final Consumer<String> progress;
  private final Reception reception;
  private final Map<Integer, Seat> seats = new HashMap<>();
  private final PerftestServer perftest;
  private @Nullable Listener listener;
  private @Nullable String run;
  private String engine = "";
  private Duration step = Duration.ZERO;
  private @Nullable Seat main;
  private @Nullable DevicePath path;
  private boolean tearingDown;
  private List<String> remains = List.of("everything, since there was no teardown");
  private volatile @Nullable Qualification report;

  Examinee(Station station, Consumer<String> progress) {
    this.station = station;
    this.progress = progress;
    reception = new Reception(station, this::obey);
    perftest = new PerftestServer(station.options);
  }

  /** Returns the client's report, or throws if there is none. */
  Qualification run(Address address, Duration wait) throws InterruptedException {
    try (perftest) {
      station.supervise(() -> serve(address, wait));
    }
    return Objects.requireNonNull(report);
  }

  private void serve(Address asked, Duration wait) {
    listener = station.transport().listen(asked.toString(), reception);
    Address address = listener.address();
    progress.accept("listening on " + address);
    await(wait, "No client came", () -> main != null);
    Seat first = Objects.requireNonNull(main);
    progress.accept("serving " + first.connection.remoteAddress());
    await(step.multipliedBy(MOST_STEPS), "The run did not end", first::hasEnded);
    if (tearingDown) {
      main = null;
      remains = station.tearDown();
      listener = station.transport().listen(address.toString(), reception);
      await(step.multipliedBy(3), "The client did not come back", () -> main != null);
      await(step.multipliedBy(2), "No report came", Objects.requireNonNull(main)::hasEnded);
    }
    Station.require(
        report != null,
        "The client left before its report: " + Objects.requireNonNull(main).ending());
  }

  private void await(Duration limit, String failure, BooleanSupplier done) {
    boolean inTime =
        station.within(
            limit,
            () -> {
              reception.work();
              return done.getAsBoolean();
            });
    Station.require(inTime, failure + " in " + limit.toSeconds() + " s");
  }

  private void obey(Seat seat, Order order, String body) {
    switch (order) {
      case HELLO, JOIN -> admit(seat, order, Order.decode(body, Order.Greeting.class));
      case GRANT -> seat.grant(station, Order.decode(body, Order.Plot.class));
      case REVOKE -> seat.revoke();
      case HOLDS -> {
        Order.Plot plot = Order.decode(body, Order.Plot.class);
        Seat owner = seats.get(plot.seat());
        seat.answer(owner != null && owner.holds(plot.seed()));
      }
      case FATE -> {
        Seat other = seats.get(Order.decode(body, Integer.class));
        seat.answer(other == null ? new Order.Fate(0, false, null) : other.fate());
      }
      case COUNTS -> seat.answer(reception.odometer.spent());
      case START_PERFTEST ->
          seat.answer(perftest.start(Order.decode(body, Perftest.Job.class), path));
      case STOP_PERFTEST -> seat.answer(perftest.stop());
      case TEAR_DOWN -> {
        Objects.requireNonNull(listener).close();
        tearingDown = true;
        seat.answer(true);
      }
      case REMAINS -> seat.answer(remains);
      case REPORT -> {
        Qualification theirs = Order.decode(body, Qualification.class);
        var _ = QualificationText.of(theirs); // Refuses one with a part missing.
        report = theirs;
        seat.answer(true);
      }
    }
  }

  private void admit(Seat seat, Order order, Order.Greeting greeting) {
    Station.require(Order.PROTOCOL.equals(greeting.protocol()), "I speak " + Order.PROTOCOL);
    Station.require(
        order == Order.HELLO ? run == null : run != null && run.equals(greeting.run()),
        "Another client's run is under way");
    Station.require(seats.size() < MOST_SEATS, "The run has had all its connections");
    Station.require(!seats.containsKey(greeting.seat()), "That connection was made before");
    String over = seat.connection.engine();
    // A bare address may fall back, and a check would then pass on the wrong engine.
    Station.require(
        run == null || over.equals(engine), "This came over " + over + ", not " + engine);
    Object answer = true;
    if (order == Order.HELLO) {
      Address peer = seat.connection.remoteAddress();
      EndFacts facts =
          EndFacts.here(
              station.options,
              peer.scheme().equals("rdma"),
              () -> DevicePath.toward(peer, InetAddress.ofLiteral(greeting.dialled())));
      run = Objects.requireNonNull(greeting.run());
      step = Duration.ofMillis(Math.clamp(greeting.stepMs(), 1, LONGEST_STEP_MS));
      engine = over;
      path = facts.path();
      answer = new Order.Welcome(Order.PROTOCOL, facts);
    }
    seat.admitted = true;
    seats.put(greeting.seat(), seat);
    main = main == null ? seat : main;
    seat.answer(answer);
  }
}

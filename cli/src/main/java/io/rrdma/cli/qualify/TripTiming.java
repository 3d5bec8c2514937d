package io.rrdma.cli.qualify;

import io.rrdma.transport.Connection;
import io.rrdma.transport.ConnectionHandler;
import io.rrdma.transport.OfferResult;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import org.HdrHistogram.Histogram;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** Times 64-byte round trips, and counts what each costs both ends. It allocates nothing itself. */
final class TripTiming implements ConnectionHandler {
  static final int BYTES = 64;

  private static final int FEWEST = 300;

  /** The first round is a warm-up. So is any other but the last in which a JVM made garbage. */
  private static final int MOST_ROUNDS = 6;

  /** For each round trip. */
  record Cost(
      double posts, double receiveCompletions, double registrations, double allocatedBytes) {
    static Cost of(Odometer.Spent spent, double trips) {
      return new Cost(
          spent.posts() / trips,
          spent.receiveCompletions() / trips,
          spent.registrations() / trips,
          spent.allocatedBytes() / trips);
    }
  }

  /** The last of so many {@code rounds}. */
  record Trips(
      int bytes,
      int rounds,
      long count,
      long minNs,
      long p50Ns,
      long p99Ns,
      long maxNs,
      Cost client,
      Cost listener) {}

  private final Circuit circuit;
  private final Station station;
  private final Odometer odometer = new Odometer();
  private final UnsafeBuffer message = new UnsafeBuffer(Filling.of(BYTES, 0));
  private final Histogram times;
  private final BooleanSupplier advance = this::advance;
  private int stream;
  private long sent;
  private long returned;
  private boolean offered;
  private boolean damaged;

  TripTiming(Circuit circuit) {
    this.circuit = circuit;
    station = circuit.station;
    times = new Histogram(station.timeout.toNanos(), 3);
    circuit.echoes = this;
  }

  Trips measure(Duration time) {
    for (int round = 1; ; round++) {
      run(time.toNanos());
      Odometer.Spent ours = odometer.spent();
      Odometer.Spent theirs = circuit.ask(Order.COUNTS, true, Odometer.Spent.class);
      boolean settled = ours.allocatedBytes() == 0 && theirs.allocatedBytes() == 0;
      if (round == MOST_ROUNDS || (round > 1 && settled)) {
        long count = times.getTotalCount();
        return new Trips(
            BYTES,
            round,
            count,
            times.getMinValue(),
            times.getValueAtPercentile(50),
            times.getValueAtPercentile(99),
            times.getMaxValue(),
            Cost.of(ours, (double) count + 1), // The closing mark is counted, and not timed.
            Cost.of(theirs, (double) count + 1));
      }
    }
  }

  @Override
  public void onMessage(Connection from, int on, DirectBuffer buffer, int offset, int length) {
    returned++;
    damaged |= on != stream || length != BYTES || buffer.getLong(offset) != sent;
  }

  private void run(long timeNs) {
    times.reset();
    trip(Order.MARK);
    odometer.mark(station.transport());
    long startNs = System.nanoTime();
    long limitNs = timeNs + station.timeout.toNanos();
    long nowNs = startNs;
    while (nowNs - startNs < (times.getTotalCount() < FEWEST ? limitNs : timeNs)) {
      long beforeNs = nowNs;
      trip(Order.ECHO);
      nowNs = System.nanoTime();
      times.recordValue(Math.min(nowNs - beforeNs, times.getHighestTrackableValue()));
    }
    trip(Order.MARK);
    odometer.mark(station.transport());
  }

  private void trip(int on) {
    stream = on;
    message.putLong(0, ++sent);
    offered = false;
    if (!station.within(station.timeout, advance) || circuit.isOver()) {
      throw circuit.failure("an echo");
    }
    Station.require(!damaged, "An echo differs from its message");
  }

  private boolean advance() {
    if (!offered && circuit.connection.offer(stream, message, 0, BYTES) == OfferResult.ACCEPTED) {
      offered = true;
      circuit.connection.flush();
    }
    return returned >= sent || circuit.isOver();
  }
}

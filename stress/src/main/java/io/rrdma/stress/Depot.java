package io.rrdma.stress;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.rrdma.transport.Connection;
import io.rrdma.transport.ConnectionHandler;
import io.rrdma.transport.Counter;
import io.rrdma.transport.Loan;
import io.rrdma.transport.Transport;
import io.rrdma.verbs.RdmaException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;

/** An embedded transport whose connections trade crates, and the loans that they have made. */
final class Depot implements ConnectionHandler, AutoCloseable {
  /** Little enough for keeping to be refused now and then. */
  private static final int MAX_KEPT_BYTES = 24 << 20;

  private final Transport transport;
  private final Findings findings;
  private final boolean sheltered;
  private final Map<Connection, Trader> traders = new ConcurrentHashMap<>();
  private final Queue<Trader.Kept> shelf = new ConcurrentLinkedQueue<>();

  /** A {@code sheltered} one has no peer that a fault touches, so no connection of it may fail. */
  Depot(SoakService service, boolean sheltered) {
    this.sheltered = sheltered;
    findings = service.findings();
    transport =
        Transport.builder()
            .properties(service.settings(sheltered ? SoakService.PATIENT : SoakService.IMPATIENT))
            .loops(sheltered ? 2 : 1)
            .maxConnections(16)
            .maxKeptBytes(MAX_KEPT_BYTES)
            .closeTimeout(RandomCaller.HANG)
            .build();
  }

  Transport transport() {
    return transport;
  }

  /** Listens on shm and iwarp, and returns the addresses. */
  List<String> listen(String name) {
    return Stream.of("shm://" + name, "iwarp://127.0.0.1:0")
        .map(address -> transport.listen(address, this).address().toString())
        .toList();
  }

  void connect(List<String> addresses) {
    addresses.forEach(address -> transport.connect(address, this));
  }

  /** Has every connection send a burst, and then releases about half of the loans. */
  void step(SplittableRandom random) throws InterruptedException, ExecutionException {
    for (var burst : traders.values().stream().map(Trader::startBurst).toList()) {
      try {
        burst.get(RandomCaller.HANG.toNanos(), NANOSECONDS);
      } catch (TimeoutException e) {
        throw new AssertionError("A burst hangs in " + transport.dump(), e);
      }
    }
    countIfUsed(Counter.SHARED_BYTES, "bursts with a pool");
    countIfUsed(Counter.WINDOW_BYTES, "bursts with a grown window");
    Thread.sleep(random.nextLong(200));
    for (int left = shelf.size(); left > 0; left--) {
      Trader.Kept kept = shelf.remove();
      if (random.nextBoolean()) {
        release(kept);
      } else {
        shelf.add(kept);
      }
    }
  }

  /** Closes its connections and releases its loans. Call it until it returns that none is left. */
  boolean clear() {
    traders.keySet().forEach(Connection::close);
    boolean ended = transport.count(Counter.CONNECTIONS) == 0 && traders.isEmpty();
    for (Trader.Kept kept; (kept = shelf.poll()) != null; ) {
      release(kept);
    }
    return ended;
  }

  @Override
  public void onConnected(Connection connection) {
    long seed = ThreadLocalRandom.current().nextLong();
    traders.put(connection, new Trader(connection, findings, shelf::add, seed));
  }

  @Override
  public void onMessage(Connection c, int stream, DirectBuffer buffer, int offset, int length) {
    Objects.requireNonNull(traders.get(c)).onMessage(stream, buffer, offset, length);
  }

  @Override
  public void onWritable(Connection connection) {
    Objects.requireNonNull(traders.get(connection)).onWritable();
  }

  @Override
  public void onClosed(Connection connection, @Nullable RdmaException cause) {
    Trader trader = traders.get(connection);
    if (trader != null) {
      trader.onClosed(cause != null);
      traders.remove(connection);
    }
    if (cause != null && (sheltered || !RandomCaller.FAULTS.contains(cause.reason()))) {
      findings.violate(cause);
    }
  }

  @Override
  public void close() {
    long sent = transport.count(Counter.MESSAGES_SENT);
    long received = transport.count(Counter.MESSAGES_RECEIVED);
    if (sheltered && sent != received) {
      findings.violate(new AssertionError(sent + " crates were sent, and " + received + " came"));
    }
    transport.close();
  }

  private void release(Trader.Kept kept) {
    try (Loan loan = kept.loan()) {
      if (!kept.crate().matches(loan.buffer(), 0, loan.length())) {
        findings.violate(new AssertionError(kept.crate() + " is damaged at its release"));
      }
    }
    findings.count("loans released");
  }

  private void countIfUsed(Counter level, String event) {
    if (transport.count(level) > 0) {
      findings.count(event);
    }
  }
}

package io.rrdma.bench.crowd;

import io.rrdma.cli.console.CommandFailure;
import io.rrdma.transport.Connection;
import io.rrdma.transport.ConnectionHandler;
import io.rrdma.transport.Counter;
import io.rrdma.transport.OfferResult;
import io.rrdma.transport.Threading;
import io.rrdma.transport.Transport;
import io.rrdma.verbs.RdmaException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** A server and a client on the caller's thread, with one busy connection and idle ones at will. */
final class Crowd implements AutoCloseable {
  private static final int OPENING_AT_ONCE = 32;
  private static final int SMALL_BYTES = 64;

  /** Each idle connection first bounces so much, which takes registered memory at both ends. */
  private static final int FIRST_BYTES = 1024;

  private final Transport server;
  private final Transport client;
  private final String address;
  private final Connection busy;
  private final List<Connection> idle = new ArrayList<>();
  private final UnsafeBuffer message = new UnsafeBuffer(new byte[FIRST_BYTES]);
  private final ConnectionHandler caller = new Bouncer(false);
  private @Nullable RuntimeException failure;
  private long replies;
  private long mostRegistered;

  Crowd(String listenOn, int mostIdle) {
    server = newTransport(mostIdle);
    client = newTransport(mostIdle);
    try {
      address = server.listen(listenOn, new Bouncer(true)).address().toString();
      busy = client.connect(address, caller);
      pollUntil(() -> replies == 1);
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  /** Returns once so many more connections have had their one exchange. */
  void admit(int count) {
    long before = replies;
    while (idle.size() < count) {
      pollUntil(() -> idle.size() - (replies - before) < OPENING_AT_ONCE);
      idle.add(client.connect(address, caller));
      noteRegistered();
    }
    pollUntil(() -> replies - before == count);
  }

  void dismiss() {
    while (!idle.isEmpty()) {
      idle.removeLast().close();
      pollUntil(() -> server.count(Counter.CONNECTIONS) - idle.size() < OPENING_AT_ONCE);
    }
    pollUntil(() -> server.count(Counter.CONNECTIONS) + client.count(Counter.CONNECTIONS) == 2);
  }

  double meanRoundTripNs(Duration duration) {
    long startNs = System.nanoTime();
    long before = replies;
    long spentNs;
    do {
      for (int i = 0; i < 64; i++) {
        send(busy, message, 0, SMALL_BYTES);
        for (long seen = replies; replies == seen; ) {
          poll();
        }
      }
      noteRegistered();
      spentNs = System.nanoTime() - startNs;
    } while (spentNs < duration.toNanos());
    return (double) spentNs / (replies - before);
  }

  long mostRegistered() {
    return mostRegistered;
  }

  @Override
  public void close() {
    try (server) {
      client.close();
    }
  }

  private static Transport newTransport(int mostIdle) {
    return Transport.builder()
        .properties(System.getProperties())
        .threading(Threading.CALLER)
        .maxConnections(mostIdle + 1)
        .build();
  }

  private void noteRegistered() {
    mostRegistered = Math.max(mostRegistered, server.count(Counter.REGISTERED_BYTES));
  }

  /** Each wait ends, since a connection that stalls times out. Set-up needs other threads. */
  private void pollUntil(BooleanSupplier done) {
    for (; !done.getAsBoolean(); Thread.yield()) {
      poll();
    }
  }

  private void poll() {
    client.poll();
    server.poll();
    if (failure != null) {
      throw failure;
    }
  }

  private void send(Connection connection, DirectBuffer buffer, int offset, int length) {
    OfferResult result = connection.offer(0, buffer, offset, length);
    if (result != OfferResult.ACCEPTED) {
      failure = new CommandFailure("The only message of a connection was not taken: " + result);
    }
  }

  private final class Bouncer implements ConnectionHandler {
    private final boolean answers;

    Bouncer(boolean answers) {
      this.answers = answers;
    }

    @Override
    public void onConnected(Connection connection) {
      if (!answers) {
        send(connection, message, 0, FIRST_BYTES);
      }
    }

    @Override
    public void onMessage(Connection from, int stream, DirectBuffer buffer, int at, int length) {
      if (answers) {
        send(from, buffer, at, length);
      } else {
        replies++;
      }
    }

    @Override
    public void onClosed(Connection connection, @Nullable RdmaException cause) {
      failure = failure == null ? cause : failure;
    }
  }
}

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
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** A server and its busy client on the caller's thread, and idle clients on a loop of their own. */
final class Crowd implements AutoCloseable {
  private static final int OPENING_AT_ONCE = 32;
  private static final int SMALL_BYTES = 64;

  /** Each idle connection first bounces so much, which takes registered memory at both ends. */
  private static final int FIRST_BYTES = 1024;

  private final Transport server;
  private final Transport client;
  private final Transport idlers;
  private final String address;
  private final Connection busy;
  private final List<Connection> idle = new ArrayList<>();
  private final UnsafeBuffer message = new UnsafeBuffer(new byte[FIRST_BYTES]);
  private final AtomicLong idleReplies = new AtomicLong();
  private final ConnectionHandler idler = new Bouncer(idleReplies::incrementAndGet);
  private volatile @Nullable RuntimeException failure;
  private long replies;
  private long mostRegistered;

  Crowd(String listenOn, int mostIdle) {
    server = newTransport(Threading.CALLER, mostIdle + 1);
    client = newTransport(Threading.CALLER, 1);
    idlers = newTransport(Threading.SHARED, mostIdle);
    try {
      address = server.listen(listenOn, new Bouncer(null)).address().toString();
      busy = client.connect(address, new Bouncer(() -> replies++));
      pollUntil(() -> replies == 1);
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  /** Returns once so many more connections have had their one exchange. */
  void admit(int count) {
    idleReplies.set(0);
    while (idle.size() < count) {
      pollUntil(() -> idle.size() - idleReplies.get() < OPENING_AT_ONCE);
      idle.add(idlers.connect(address, idler));
      noteRegistered();
    }
    pollUntil(() -> idleReplies.get() == count);
  }

  void dismiss() {
    while (!idle.isEmpty()) {
      idle.removeLast().close();
      pollUntil(() -> server.count(Counter.CONNECTIONS) - idle.size() < OPENING_AT_ONCE);
    }
    pollUntil(() -> server.count(Counter.CONNECTIONS) + idlers.count(Counter.CONNECTIONS) == 1);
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

  long registered() {
    return server.count(Counter.REGISTERED_BYTES);
  }

  long mostRegistered() {
    return mostRegistered;
  }

  @Override
  public void close() {
    try (idlers;
        server) {
      client.close();
    }
  }

  private static Transport newTransport(Threading threading, int connections) {
    return Transport.builder()
        .properties(System.getProperties())
        .threading(threading)
        .maxConnections(connections)
        .build();
  }

  private void noteRegistered() {
    mostRegistered = Math.max(mostRegistered, registered());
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
    /** Null at the server, which answers. */
    private final @Nullable Runnable onReply;

    Bouncer(@Nullable Runnable onReply) {
      this.onReply = onReply;
    }

    @Override
    public void onConnected(Connection connection) {
      if (onReply != null) {
        send(connection, message, 0, FIRST_BYTES);
      }
    }

    @Override
    public void onMessage(Connection from, int stream, DirectBuffer buffer, int at, int length) {
      if (onReply == null) {
        send(from, buffer, at, length);
      } else {
        onReply.run();
      }
    }

    @Override
    public void onClosed(Connection connection, @Nullable RdmaException cause) {
      if (cause != null) {
        failure = cause;
      }
    }
  }
}

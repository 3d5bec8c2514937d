package io.rrdma.transport;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Await;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.UnaryOperator;

/** Builds transports for one test, polls those that need it, and checks that nothing is left. */
final class Rig implements AutoCloseable {
  /** Two connected ends. */
  record Pair(Probe client, Probe server, Transport clientSide, Transport serverSide) {}

  private final Setup setup;
  private final List<Transport> transports = new ArrayList<>();
  private final List<Thread> threads = new CopyOnWriteArrayList<>();
  private final List<CompletableFuture<Void>> pollers = new ArrayList<>();
  private volatile boolean closing;

  Rig(Setup setup) {
    this.setup = setup;
  }

  static TransportBuilder smallest(TransportBuilder builder) {
    return builder.window(4).bufferBytes(256);
  }

  String newAddress() {
    return setup.engine().newAddress();
  }

  Transport transport() {
    return transport(builder -> builder);
  }

  Transport transport(UnaryOperator<TransportBuilder> settings) {
    Transport transport =
        settings
            .apply(
                Transport.builder()
                    .threading(setup.threading())
                    .adapterTestMode(setup.engine().adapterTestMode())
                    .maxConnections(32)
                    .commandSlots(1024)
                    .sleepAfter(Duration.ofNanos(40_000))
                    .connectTimeout(Await.PATIENCE)
                    .closeTimeout(Await.PATIENCE)
                    .heartbeatTimeout(Duration.ofHours(1)) // No timer may hide a lost wake-up.
                    .blockedLoopWarning(Duration.ofMinutes(1))
                    .threadFactory(this::newThread))
            .build();
    transports.add(transport);
    if (setup.threading() == Threading.CALLER) {
      pollers.add(
          CompletableFuture.runAsync(() -> poll(transport), task -> newThread(task).start()));
    }
    return transport;
  }

  Pair pair() {
    return pair(builder -> builder);
  }

  Pair pair(UnaryOperator<TransportBuilder> settings) {
    return connect(transport(settings), new Probe(), transport(settings), new Probe());
  }

  Pair connect(Transport clientSide, Probe client, Transport serverSide, Probe server) {
    Listener listener = serverSide.listen(newAddress(), server);
    clientSide.connect(listener.address().toString(), client);
    client.connection();
    server.connection();
    return new Pair(client, server, clientSide, serverSide);
  }

  @Override
  public void close() {
    closing = true;
    pollers.forEach(CompletableFuture::join);
    for (Transport transport : transports) {
      transport.close();
      assertEquals(0, transport.count(Counter.CONNECTIONS));
      assertEquals(0, transport.count(Counter.REASSEMBLY_BYTES));
      assertEquals(0, transport.count(Counter.SHARED_BYTES));
      assertEquals(0, transport.count(Counter.WINDOW_BYTES));
    }
    for (Thread thread : threads) {
      assertTrue(assertDoesNotThrow(() -> thread.join(Await.PATIENCE)), thread.getName());
    }
  }

  /** Waits until a transport holds no connection and no buffer. */
  static void awaitEmpty(Transport transport) {
    Await.until(
        "nothing is held",
        () ->
            transport.count(Counter.CONNECTIONS)
                    + transport.count(Counter.SEND_BUFFERS_IN_USE)
                    + transport.count(Counter.REASSEMBLY_BYTES)
                == 0);
  }

  private void poll(Transport transport) {
    try (transport) {
      while (!closing) {
        transport.poll(Duration.ofMillis(10));
      }
    }
  }

  private Thread newThread(Runnable task) {
    Thread thread = Thread.ofPlatform().daemon().name("test-loop").unstarted(task);
    threads.add(thread);
    return thread;
  }
}

package io.rrdma.transport;

import static io.rrdma.transport.RawPeer.frame;
import static io.rrdma.transport.RawPeer.send;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import io.rrdma.cm.Address;
import io.rrdma.testing.Await;
import io.rrdma.testing.TestEngine;
import io.rrdma.transport.frame.Frames;
import io.rrdma.verbs.RdmaException.Reason;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** The test's thread turns the loops, so that a busy machine delays both ends alike. */
@Tag("host")
@ParameterizedClass(name = "{0}")
@ValueSource(strings = {"shm", "iwarp"})
class HeartbeatTest {
  private static final Duration TIMEOUT = Duration.ofMillis(100);

  private final String address;

  HeartbeatTest(String engine) {
    address = TestEngine.parse(engine).newAddress();
  }

  @Test
  void anIdlePairOutlivesManyTimeoutsAndAPauseOfBoth() {
    Probe client = new Probe();
    Probe server = new Probe();
    try (Transport serverSide = polled().build();
        Transport clientSide = polled().heartbeatTimeout(Duration.ofHours(1)).window(4).build()) {
      clientSide.connect(serverSide.listen(address, server).address().toString(), client);
      Runnable turn = () -> pollAll(serverSide, clientSide);
      until(turn, server.connected::isDone);
      LockSupport.parkNanos(3 * TIMEOUT.toNanos());
      long start = System.nanoTime();
      until(turn, () -> System.nanoTime() - start > 5 * TIMEOUT.toNanos());
      assertFalse(client.closed.isDone() || server.closed.isDone());
      client.connection().close();
      until(turn, () -> client.closed.isDone() && server.closed.isDone());
      server.assertClosedCleanly();
    }
  }

  @Test
  void aMessageThatNeverEndsCostsItsSenderTheConnection() {
    Probe victim = new Probe();
    try (Transport server =
        polled().window(128).heartbeatTimeout(TIMEOUT.multipliedBy(3)).build()) {
      Address bound = server.listen(address, victim).address();
      CompletableFuture<RawPeer> connecting =
          CompletableFuture.supplyAsync(() -> new RawPeer(bound, RawPeer.HELLO.encode()));
      until(server::poll, connecting::isDone);
      try (RawPeer peer = connecting.join()) {
        peer.post(send(0, frame(Frames.BEGIN, 1, 4, 100_000)));
        until(server::poll, victim.connected::isDone);
        // At most one tick of 30 ms passes in a poll, so the peer is never silent for ten.
        for (int beats = 0; beats < 60 && victim.connection().isOpen(); beats++) {
          peer.post(send(0));
          LockSupport.parkNanos(30_000_000);
          server.poll();
        }
        until(server::poll, victim.closed::isDone);
      }
      victim.assertFailed(Reason.PROTOCOL_VIOLATION, "unfinished");
      assertEquals(0, server.count(Counter.REASSEMBLY_BYTES));
    }
  }

  private static TransportBuilder polled() {
    return Transport.builder().threading(Threading.CALLER).heartbeatTimeout(TIMEOUT);
  }

  private static void pollAll(Transport... transports) {
    for (Transport transport : transports) {
      transport.poll();
    }
  }

  private static void until(Runnable turn, BooleanSupplier condition) {
    Await.until(
        "the loops get there",
        () -> {
          turn.run();
          return condition.getAsBoolean();
        });
  }
}

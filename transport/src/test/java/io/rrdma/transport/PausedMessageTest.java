package io.rrdma.transport;

import static io.rrdma.transport.RawPeer.frame;
import static io.rrdma.transport.RawPeer.send;
import static io.rrdma.transport.frame.Frames.BEGIN;
import static io.rrdma.transport.frame.Frames.FRAGMENT;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import io.rrdma.cm.Address;
import io.rrdma.testing.Await;
import io.rrdma.testing.TestEngine;
import io.rrdma.verbs.RdmaException.Reason;
import java.lang.foreign.Arena;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * A live peer whose large message stands still. The test's thread speaks for the peer before each
 * poll, so that no load can make it look silent.
 */
@Tag("host")
class PausedMessageTest {
  private static final Duration TICK = Duration.ofMillis(10);

  private final Probe owner = new Probe();
  private final Transport transport =
      Transport.builder()
          .threading(Threading.CALLER)
          .maxConnections(1)
          .heartbeatTimeout(TICK.multipliedBy(10))
          .closeTimeout(TICK)
          .build();
  private RawPeer peer;

  @BeforeEach
  void connect() {
    Address address = transport.listen(TestEngine.parse("shm").newAddress(), owner).address();
    CompletableFuture<RawPeer> dialled =
        CompletableFuture.supplyAsync(() -> new RawPeer(address, RawPeer.HELLO.encode()));
    pollUntil(dialled::isDone);
    peer = Probe.get(dialled);
    peer.post(send(0));
    pollUntil(owner.connected::isDone);
  }

  @AfterEach
  void close() {
    peer.close();
    transport.close();
  }

  @Test
  void mayWaitBehindALongWrite() throws InterruptedException {
    grant(Access.WRITE, 1);
    beginAndPause();
    peer.post(send(0, frame(FRAGMENT, 1, 4, 0x04030201)));
    pollUntil(() -> !owner.messages.isEmpty() || owner.closed.isDone());
    assertArrayEquals(new byte[] {1, 2, 3, 4}, owner.messages.remove().bytes());
  }

  @Test
  void isAbandonedIfThePeerCanWriteNothing() throws InterruptedException {
    grant(Access.READ, 1);
    grant(Access.WRITE, 2).revoke(3);
    beginAndPause();
    pollUntil(owner.closed::isDone);
    owner.assertFailed(Reason.PROTOCOL_VIOLATION, "unfinished");
  }

  private Grant grant(Access access, long token) {
    transport
        .registerUnsafe(Arena.ofAuto().allocate(8))
        .grant(owner.connection(), 0, 8, access, token);
    pollUntil(owner.token(token)::isDone);
    return (Grant) Probe.get(owner.token(token));
  }

  /** Lets more than the 30 ticks pass after which a message counts as abandoned. */
  private void beginAndPause() throws InterruptedException {
    peer.post(send(0, frame(BEGIN, 1, 4, 4)));
    for (int i = 0; i < 60; i++) {
      peer.post(send(0));
      Thread.sleep(TICK);
      transport.poll();
    }
  }

  private void pollUntil(BooleanSupplier condition) {
    Await.until(
        "polling brings it about",
        () -> {
          for (int i = 0; i < 64 && !condition.getAsBoolean(); i++) {
            transport.poll();
          }
          return condition.getAsBoolean();
        });
  }
}

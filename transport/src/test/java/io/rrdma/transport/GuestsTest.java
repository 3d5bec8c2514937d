package io.rrdma.transport;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Await;
import io.rrdma.transport.loop.Loop;
import io.rrdma.verbs.RdmaException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.nio.channels.SelectionKey;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What else can live on a transport's loops: other transports, timers and the JDK's channels. */
class GuestsTest {
  private static final Duration FOR_EVER = Duration.ofHours(1);

  @Test
  void aGuestHasEveryLoopOnceAndLeavesThemOpen() {
    try (Transport one = Transport.builder().loops(2).build();
        Transport other = Transport.builder().build()) {
      Transport guest = Transport.onLoopsOf(List.of(one, other, one));
      var loops = Stream.concat(one.loops().stream(), other.loops().stream()).toList();
      assertEquals(loops, guest.loops());
      Region region = guest.allocate(64);
      guest.close();
      assertFalse(region.memory().scope().isAlive());
      assertFalse(loops.stream().anyMatch(Loop::isClosed));
    }
  }

  @Test
  void aGuestClosesWithAnyOfItsHosts() {
    try (Transport staying = Transport.builder().build()) {
      Transport leaving = Transport.builder().threading(Threading.CALLER).build();
      Transport guest = Transport.onLoopsOf(List.of(staying, leaving));
      Region region = guest.allocate(64);
      leaving.close();
      assertTrue(leaving.nextLoop().isClosed());
      assertThrows(RdmaException.class, () -> guest.allocate(64));
      Await.until("the guest has ended", () -> !region.memory().scope().isAlive());
      assertFalse(staying.nextLoop().isClosed());
      assertThrows(RdmaException.class, () -> Transport.onLoopsOf(List.of(staying, leaving)));
    }
  }

  @Test
  void aGuestsCloseWaitsForNoPoll() {
    try (Transport host = Transport.builder().threading(Threading.CALLER).build()) {
      Transport guest = Transport.onLoopsOf(List.of(host));
      guest.close();
      assertThrows(RdmaException.class, () -> guest.allocate(64));
      host.allocate(64).close();
    }
  }

  @Test
  void aTimerEndsASleepingPoll() {
    try (Transport transport = Transport.builder().threading(Threading.CALLER).build()) {
      transport.poll();
      for (long delayNs = 1; delayNs < 10_000_000; delayNs *= 3) {
        AtomicBoolean fired = new AtomicBoolean();
        transport.nextLoop().timer(() -> fired.set(true)).set(delayNs);
        while (!fired.get()) {
          transport.poll(FOR_EVER);
        }
      }
    }
  }

  @Test
  void aChannelEndsASleepingPollAndCanBeRegisteredAgain() throws IOException {
    Pipe pipe = Pipe.open();
    try (Transport transport = Transport.builder().threading(Threading.CALLER).build();
        var source = pipe.source().configureBlocking(false);
        var sink = pipe.sink()) {
      transport.poll();
      Loop loop = transport.nextLoop();
      loop.register(source, SelectionKey.OP_READ, () -> {}).cancel();
      AtomicBoolean ready = new AtomicBoolean();
      loop.register(source, SelectionKey.OP_READ, () -> ready.set(loop.inLoop()));
      sink.write(ByteBuffer.allocate(1));
      while (!ready.get()) {
        transport.poll(FOR_EVER);
      }
    }
  }
}

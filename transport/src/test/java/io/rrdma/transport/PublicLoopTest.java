package io.rrdma.transport;

import static io.rrdma.transport.Probe.bytes;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Await;
import io.rrdma.transport.loop.Loop;
import io.rrdma.transport.loop.LoopTimer;
import io.rrdma.verbs.RdmaException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** What a framework needs of the transport, through the exported packages alone. */
@ParameterizedClass(name = "{0}")
@MethodSource("io.rrdma.transport.Setup#shared")
class PublicLoopTest {
  @AutoClose private final Rig rig;

  PublicLoopTest(Setup setup) {
    rig = new Rig(setup);
  }

  @Test
  void everyWakeUpEndsASleepingPollOrTheNext() {
    Transport transport =
        Transport.builder().threading(Threading.CALLER).sleepAfter(Duration.ZERO).build();
    AtomicInteger asked = new AtomicInteger();
    AtomicInteger seen = new AtomicInteger();
    Runnable poll =
        () -> {
          try (transport) {
            while (seen.get() < 200) {
              transport.poll(Duration.ofHours(1));
              seen.set(asked.get());
            }
          }
        };
    var poller = CompletableFuture.runAsync(poll, Thread.ofPlatform().daemon()::start);
    while (asked.get() < 200) {
      asked.incrementAndGet();
      transport.wakeup();
      Await.until("the poll returns", () -> seen.get() == asked.get());
    }
    Probe.get(poller);
  }

  @Test
  void tasksAndTimersRunOnTheLoopAndACancelledTimerDoesNot() {
    Loop loop = rig.transport().nextLoop();
    CompletableFuture<Boolean> fired = new CompletableFuture<>();
    loop.execute(
        () -> {
          LoopTimer cancelled = loop.timer(() -> fired.complete(false));
          cancelled.set(1);
          loop.timer(() -> fired.complete(loop.inLoop())).set(2_000_000);
          cancelled.cancel();
        });
    assertTrue(Probe.get(fired));
    assertFalse(loop.inLoop());
  }

  @Test
  void gatheredPartsArriveAsOneMessageWhateverTheirSizes() {
    Rig.Pair pair = rig.pair(Rig::smallest);
    Random random = new Random(1);
    int[] sizes = {0, 1, 100, 244, 245, 700, 5000, 100_000};
    for (int size : sizes) {
      byte[] whole = bytes(size);
      int[] cuts = random.ints(6, 0, size + 1).sorted().toArray();
      DirectBuffer[] parts = new DirectBuffer[cuts.length + 2];
      for (int i = 0, from = 0; i <= cuts.length; from = i < cuts.length ? cuts[i] : size, i++) {
        parts[i] =
            new UnsafeBuffer(Arrays.copyOfRange(whole, from, i < cuts.length ? cuts[i] : size));
      }
      pair.client().submit(connection -> connection.offer(1, parts, cuts.length + 1));
    }
    for (int size : sizes) {
      assertArrayEquals(bytes(size), pair.server().receive().bytes());
    }
  }

  @Test
  void gatheredPartsBeyondTheLimitAreRefusedAndHarmNothing() {
    Rig.Pair pair = rig.pair();
    DirectBuffer[] parts = new DirectBuffer[4097]; // Their sum wraps around in an int.
    Arrays.fill(parts, new UnsafeBuffer(new byte[1 << 20]));
    RdmaException refusal =
        assertThrows(
            RdmaException.class, () -> pair.client().call(c -> c.offer(1, parts, parts.length)));
    assertEquals(RdmaException.Reason.MESSAGE_TOO_LARGE, refusal.reason());
    pair.client().send(1, bytes(3));
    assertArrayEquals(bytes(3), pair.server().receive().bytes());
  }

  @Test
  void aWritableConnectionTakesAnOfferAndAnUnwritableOneCallsBack() {
    int total = 500;
    Probe client =
        new Probe() {
          private int sent;

          @Override
          public void onConnected(Connection connection) {
            super.onConnected(connection);
            onWritable(connection);
          }

          @Override
          public void onWritable(Connection c) {
            for (; sent < total && c.isWritable(); sent++) {
              assertEquals(
                  OfferResult.ACCEPTED, offer(c, sent, bytes(c.maxClaimBytes() - sent % 200)));
            }
          }
        };
    Probe server = new Probe();
    rig.connect(rig.transport(Rig::smallest), client, rig.transport(Rig::smallest), server);
    for (int i = 0; i < total; i++) {
      assertEquals(i, server.receive().stream());
    }
    client.connection().close();
    assertFalse(client.<Boolean>call(Connection::isWritable));
  }

  @Test
  void aLentMessageOfAnySizeComesBackOnce() {
    Rig.Pair pair = rig.pair(Rig::smallest);
    AtomicInteger returned = new AtomicInteger();
    for (int size : new int[] {10, 50_000}) {
      UnsafeBuffer lent = new UnsafeBuffer(bytes(size));
      Runnable onReturn =
          () -> {
            lent.setMemory(0, size, (byte) 0);
            returned.incrementAndGet();
          };
      pair.client().submit(connection -> connection.lend(1, lent, 0, size, onReturn));
      assertArrayEquals(bytes(size), pair.server().receive().bytes());
    }
    // A return is a task of the next turn, which the peer and this thread can be ahead of.
    Await.until("both are returned", () -> returned.get() >= 2);
    assertEquals(2, pair.client().<Integer>call(_ -> returned.get()));
  }

  @Test
  void whatIsDoneOnALentMessagesReturnCannotHarmTheLoop() {
    Rig.Pair pair = rig.pair(Rig::smallest);
    Claim leftOpen = new Claim();
    UnsafeBuffer lent = new UnsafeBuffer(bytes(50_000));
    AtomicInteger returned = new AtomicInteger();
    pair.client().submit(c -> c.lend(1, lent, 0, 50_000, () -> c.tryClaim(2, 8, leftOpen)));
    assertArrayEquals(bytes(50_000), pair.server().receive().bytes());
    pair.client().call(_ -> 0);
    pair.client().call(_ -> assertThrows(IllegalStateException.class, leftOpen::commit));

    RdmaException cause = new RdmaException(RdmaException.Reason.LIMIT_REACHED, "made up");
    pair.client()
        .submit(
            c -> {
              Runnable hostile =
                  () -> {
                    returned.incrementAndGet();
                    c.abort(cause);
                    throw new IllegalStateException("made up too");
                  };
              OfferResult result = c.lend(1, lent, 0, 50_000, hostile);
              if (result == OfferResult.ACCEPTED) {
                c.abort(cause);
              }
              return result;
            });
    assertSame(cause, pair.client().failure());
    Await.until("it is returned", () -> returned.get() > 0);
    assertEquals(1, returned.get());
  }

  @Test
  void theChooserNamesTheLoopOfEachConnectionAlsoInAnotherTransport() throws InterruptedException {
    Transport boss = rig.transport();
    Transport workers = rig.transport(builder -> builder.loops(2));
    BlockingQueue<Loop> owners = new LinkedBlockingQueue<>();
    Probe server =
        new Probe() {
          @Override
          public void onConnected(Connection connection) {
            owners.add(connection.loop());
          }
        };
    AtomicReference<Loop> wanted = new AtomicReference<>();
    Listener listener =
        boss.listen(
            rig.newAddress(), server, List.of(workers), () -> Objects.requireNonNull(wanted.get()));
    List<Loop> loops = new ArrayList<>(workers.loops());
    loops.addAll(boss.loops());
    Transport client = rig.transport();
    for (int index : new int[] {1, 1, 2, 0, 0, 1}) {
      wanted.set(loops.get(index));
      client.connect(listener.address().toString(), new Probe());
      assertSame(loops.get(index), owners.take());
    }
    wanted.set(null); // The chooser throws now.
    client.connect(listener.address().toString(), new Probe());
    assertTrue(loops.contains(owners.take()));
  }
}

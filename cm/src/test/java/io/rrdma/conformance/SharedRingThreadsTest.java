package io.rrdma.conformance;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.TestEngine;
import io.rrdma.verbs.Completion;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.engine.SharedRing;
import java.lang.foreign.ValueLayout;
import java.util.concurrent.CompletableFuture;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A shared ring on devices with a lock, whose own threads move the traffic too. */
class SharedRingThreadsTest {
  private static final int SENDS = 50_000;
  private static final SharedRing.Terms TERMS = new SharedRing.Terms(1, 4096, 2000);

  @ParameterizedTest
  @MethodSource("io.rrdma.testing.TestEngine#all")
  void onlyShmLendsARingAndThenItsSendsArriveInOrder(TestEngine engine) {
    boolean lends = engine.scheme().equals("shm") && !engine.adapterTestMode();
    try (Rig rig = new Rig(engine)) {
      rig.connect(
          Rig.STRICT,
          side ->
              QueuePairConfig.of(side.own(side.device.createCompletionQueue(8192, () -> {})), 1, 1),
          pair ->
              assertEquals(
                  lends, pair instanceof SharedRing.Source source && source.shareRing(TERMS)));
      if (lends) {
        var receiving = CompletableFuture.runAsync(() -> receive(rig.server.queuePair));
        send(rig.client);
        receiving.join();
      }
    }
  }

  private static void send(Side side) {
    SharedRing ring = ((SharedRing.Source) side.queuePair).ring();
    for (int i = 0; i < SENDS; i++) {
      long room = ring.claim(lengthOf(i));
      if (room == SharedRing.NO_ROOM) {
        side.memory.set(ValueLayout.JAVA_INT, 0, i);
        side.send(i, 0, lengthOf(i));
        assertEquals(i, Side.next(side.queuePair.config().sendCompletions()).id());
      } else {
        new UnsafeBuffer(room, lengthOf(i)).putInt(0, i);
        ring.post();
      }
    }
  }

  private static void receive(QueuePair pair) {
    SharedRing ring = ((SharedRing.Source) pair).ring();
    UnsafeBuffer memory = new UnsafeBuffer(ring.memory());
    for (int i = 0; i < SENDS; i++) {
      Completion arrival = Side.next(pair.config().receiveCompletions());
      assertTrue(arrival.hasImmediate());
      assertEquals(lengthOf(i), arrival.length());
      assertEquals(i, memory.getInt(arrival.immediate()));
      ring.release(1);
    }
  }

  private static int lengthOf(int number) {
    return Integer.BYTES + number % 1997;
  }
}

package io.rrdma.transport;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.rrdma.testing.TestEngine;
import java.time.Duration;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import org.agrona.DirectBuffer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** One lost wake-up stops the exchange for good: the rig's loops have no timer that is due. */
@Tag("host")
@Timeout(240)
class WakeUpTest {
  private static final int SLEEP_AFTER_NS = 4_000;

  @Test
  void aHundredThousandMessagesAroundTheMomentOfFallingAsleepAllArrive() throws Exception {
    exchange("shm", Threading.SHARED, 100_000);
  }

  @Test
  void soTheyDoWithADedicatedPoller() throws Exception {
    exchange("shm", Threading.DEDICATED, 10_000);
  }

  @Test
  void andOverTcp() throws Exception {
    exchange("iwarp", Threading.SHARED, 3_000);
    exchange("iwarp", Threading.DEDICATED, 500);
  }

  private static void exchange(String engine, Threading threading, int count) throws Exception {
    CompletableFuture<Void> done = new CompletableFuture<>();
    SplittableRandom gaps = new SplittableRandom(7);
    Probe pinger =
        new Probe() {
          @Override
          public void onMessage(Connection c, int number, DirectBuffer buffer, int at, int length) {
            long dueNs = System.nanoTime() + gaps.nextInt(3 * SLEEP_AFTER_NS);
            while (System.nanoTime() - dueNs < 0) {
              Thread.onSpinWait();
            }
            if (number == count) {
              done.complete(null);
            } else {
              assertEquals(OfferResult.ACCEPTED, c.offer(number + 1, buffer, at, length));
            }
          }
        };
    try (Rig rig = new Rig(new Setup(TestEngine.parse(engine), threading))) {
      Duration quiet = Duration.ofNanos(SLEEP_AFTER_NS);
      Transport echo = rig.transport(b -> b.sleepAfter(quiet));
      String address = echo.listen(rig.newAddress(), Connection::offer).address().toString();
      rig.transport(b -> b.sleepAfter(quiet)).connect(address, pinger);
      pinger.send(1, Probe.bytes(8));
      done.get();
      assertEquals(count, echo.count(Counter.MESSAGES_RECEIVED));
    }
  }
}

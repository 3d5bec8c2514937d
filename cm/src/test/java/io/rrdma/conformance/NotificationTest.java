package io.rrdma.conformance;

import static io.rrdma.verbs.Completion.Kind.RECEIVE;
import static io.rrdma.verbs.Completion.Kind.SEND;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Await;
import io.rrdma.verbs.Capability;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class NotificationTest extends Conformance {
  @Test
  void anArmedQueueNotifiesOnceWithoutBeingPolled() {
    server.completions.arm(false);
    server.receive(1, 0, 8);
    client.send(1, 0, 8);
    server.awaitNotification();
    server.expect(1, RECEIVE);

    settle();
    assertEquals(0, server.notifications.availablePermits());
  }

  @Test
  void armingAgainLosesAndRepeatsNoCompletion() {
    for (int i = 0; i < 3 * Side.DEPTH; i++) {
      server.receive(i, 0, 8);
      server.completions.arm(false);
      server.completions.arm(false);
      client.send(i, 0, 8);
      server.awaitNotification();
      server.completions.arm(false);
      server.expect(i, RECEIVE);
      server.expectNothing();
      client.expect(i, SEND);
    }
  }

  @Test
  void solicitedArmingWaitsForAMarkedSend() {
    assumeCapability(Capability.SOLICITED_EVENTS);
    server.completions.arm(true);
    settle();
    assertEquals(0, server.notifications.availablePermits());

    server.receive(1, 0, 8);
    client.queuePair.post(client.sendOf(1, 0, 8).solicited());
    server.awaitNotification();
    server.expect(1, RECEIVE);
  }

  @Test
  void aPollTakesNoMoreThanItsLimit() {
    for (int i = 0; i < 5; i++) {
      server.receive(i, 0, 8);
      client.send(i, 0, 8);
    }
    List<Long> ids = new ArrayList<>();
    Await.until(
        "all have come",
        () -> {
          int before = ids.size();
          int handled = server.completions.poll(c -> ids.add(c.id()), 2);
          assertTrue(handled <= 2);
          assertEquals(before + handled, ids.size());
          return ids.size() == 5;
        });
    assertEquals(List.of(0L, 1L, 2L, 3L, 4L), ids);
  }

  @Test
  void aSenderThatOutrunsItsLinkIsWokenWithoutBeingPolled() {
    for (int i = 0; i < 10; i++) {
      server.receive(i, 0, Side.BYTES);
      client.completions.arm(false);
      client.send(i, 0, Side.BYTES);
      client.awaitNotification();
      client.expect(i, SEND);
      server.expect(i, RECEIVE);
    }
  }

  @Test
  @Tag("host")
  void noWakeUpIsLostAroundTheMomentOfFallingAsleep() throws InterruptedException {
    SplittableRandom random = new SplittableRandom(1);
    for (int i = 0; i < 500; i++) {
      server.receive(i, 0, 8);
      server.completions.arm(false);
      for (int spins = random.nextInt(1000); spins > 0; spins--) {
        Thread.onSpinWait();
      }
      client.send(i, 0, 8);
      assertTrue(server.notifications.tryAcquire(Await.PATIENCE.toSeconds(), TimeUnit.SECONDS));
      server.expect(i, RECEIVE);
      client.expect(i, SEND);
    }
  }
}

package io.rrdma.lab;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;

import io.rrdma.testing.Await;
import io.rrdma.verbs.ReceiveRequest;
import io.rrdma.verbs.SendRequest;
import io.rrdma.verbs.driver.Driver;
import io.rrdma.verbs.driver.DriverThread;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class WakingTest {
  @AutoClose private final Pair pair = new Pair();
  private final BlockingQueue<String> notifiedOn = new LinkedBlockingQueue<>();

  @Test
  void aDriverThatTakesAQueueIsWokenByTheDeviceItself() throws InterruptedException {
    pair.server.completions.onNotification(() -> notifiedOn.add(Thread.currentThread().getName()));
    assertEquals("rrdma-events", threadOfANotification());
    try (DriverThread sleeper = new DriverThread("sleeper")) {
      assertInstanceOf(Driver.Waker.class, pair.server.completions).wake(sleeper.driver());
      assertEquals("sleeper", threadOfANotification());
      assertEquals("sleeper", threadOfANotification());
    }
  }

  private String threadOfANotification() throws InterruptedException {
    pair.server.queuePair.post(new ReceiveRequest().receive(1).segment(pair.server.region, 0, 8));
    pair.server.completions.arm(false);
    pair.client.queuePair.post(new SendRequest().send(1).segment(pair.client.region, 0, 8));
    String thread = notifiedOn.poll(Await.PATIENCE.toSeconds(), SECONDS);
    assertEquals(1, pair.server.completions.poll(_ -> {}, 8));
    return thread;
  }
}

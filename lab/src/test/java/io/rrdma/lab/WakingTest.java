package io.rrdma.lab;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.reactor.Codec;
import io.rrdma.reactor.RdmaClient;
import io.rrdma.reactor.RdmaServer;
import io.rrdma.reactor.Route;
import io.rrdma.testing.Await;
import io.rrdma.transport.Threading;
import io.rrdma.transport.Transport;
import io.rrdma.verbs.ReceiveRequest;
import io.rrdma.verbs.SendRequest;
import io.rrdma.verbs.driver.Driver;
import io.rrdma.verbs.driver.DriverThread;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

class WakingTest {
  private static final Route<String, String> ECHO = Route.of("echo", Codec.utf8(), Codec.utf8());
  private static final int CALLS = 100;

  @AutoClose private final Pair pair = new Pair();
  private final BlockingQueue<String> notifiedOn = new LinkedBlockingQueue<>();

  @Test
  void aDriverThatTakesAQueueIsWokenByTheDeviceItself() throws InterruptedException {
    pair.server.completions.onNotification(() -> notifiedOn.add(Thread.currentThread().getName()));
    assertEquals("rrdma-events", threadOfANotification());
    try (DriverThread sleeper = new DriverThread("sleeper")) {
      assertInstanceOf(Driver.Waker.class, pair.server.completions).wake(sleeper.driver());
      List<String> threads = new ArrayList<>();
      for (int i = 0; i < 8; i++) {
        threads.add(threadOfANotification());
      }
      // The event thread may still serve two rounds, whenever it gets to run: the one that it is
      // in,
      // and the one that tells it of the move.
      assertTrue(Collections.frequency(threads, "sleeper") >= 6, threads::toString);
    }
  }

  /** Without its own wake-ups, a loop would need a heartbeat for each of the calls. */
  @ParameterizedTest
  @EnumSource(names = {"SHARED", "DEDICATED"})
  void sleepingLoopsAnswerWhileTheEventThreadIsHeldUp(Threading threading)
      throws InterruptedException {
    Semaphore held = new Semaphore(0);
    pair.server.completions.onNotification(
        () -> {
          notifiedOn.add(Thread.currentThread().getName());
          held.acquireUninterruptibly();
        });
    try (Transport serving = sleepy(threading);
        Transport calling = sleepy(threading);
        RdmaServer server =
            RdmaServer.builder()
                .transport(serving)
                .onRequest(ECHO, Mono::just)
                .bind(Lab.ENGINE.newAddress())
                .block();
        RdmaClient client =
            RdmaClient.builder().transport(calling).to(server.address().toString())) {
      assertEquals("first", client.request(ECHO, "first").block());
      try {
        assertEquals("rrdma-events", threadOfANotification());
        assertEquals(
            (long) CALLS,
            Flux.range(0, CALLS)
                .delayElements(Duration.ofMillis(1))
                .concatMap(_ -> client.request(ECHO, "ping"), 0)
                .count()
                .block(Await.PATIENCE));
      } finally {
        held.release();
      }
    }
  }

  private static Transport sleepy(Threading threading) {
    return Transport.builder()
        .properties(System.getProperties())
        .threading(threading)
        .sleepAfter(Duration.ZERO)
        .build();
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

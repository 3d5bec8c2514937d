package io.rrdma.lab;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.sun.management.ThreadMXBean;
import io.rrdma.testing.Await;
import io.rrdma.verbs.Capability;
import io.rrdma.verbs.Completion;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.ReceiveRequest;
import io.rrdma.verbs.SendRequest;
import io.rrdma.verbs.SharedReceiveQueue;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

class MessagePathTest {
  private static final int ROUNDS = 4;

  @AutoClose private final Pair pair = new Pair();
  private final SendRequest send = new SendRequest();
  private final ReceiveRequest receive = new ReceiveRequest();
  private long succeeded;

  @SuppressWarnings("UnnecessaryLambda") // A method reference would be allocated at each poll.
  private final Consumer<Completion> count =
      completion ->
          succeeded +=
              completion.status() == Completion.Status.SUCCESS && completion.queuePair() != 0
                  ? 1
                  : 0;

  @Test
  void postingAndPollingAllocateNothing() {
    assertEquals(0, leastAllocatedBy(() -> exchange(500)));
    assertEquals(1000L * ROUNDS, succeeded);
  }

  @Test
  void postingToASharedQueueAllocatesNothing() {
    assumeTrue(
        pair.server.id.device().supports(Capability.SHARED_RECEIVE_QUEUES),
        "the device has no shared queues");
    SharedReceiveQueue shared = pair.server.domain.createSharedReceiveQueue(500 * ROUNDS, 1);
    Runnable posts =
        () -> {
          for (int i = 0; i < 500; i++) {
            shared.post(receive.receive(i).segment(pair.server.region, 0, 64));
          }
        };
    assertEquals(0, leastAllocatedBy(posts));
  }

  @Test
  void closingUnderThreadsThatPostAndPollGivesThemAnException() throws InterruptedException {
    Pair.End end = pair.client;
    CountDownLatch running = new CountDownLatch(4);
    List<CompletableFuture<Reason>> ends =
        List.of(
            repeat(running, () -> end.completions.poll(_ -> {}, 8)),
            repeat(running, () -> end.completions.arm(false)),
            repeat(running, () -> end.queuePair.post(receive.receive(1).segment(end.region, 0, 8))),
            repeat(running, () -> end.queuePair.state()));
    running.await();
    pair.manager.close();
    Await.until("the threads end", () -> ends.stream().allMatch(CompletableFuture::isDone));
    ends.forEach(ended -> assertEquals(Reason.CLOSED, ended.join()));
  }

  @Test
  void everyCallAfterTheManagerClosedIsAnException() {
    Pair.End end = pair.client;
    var device = end.id.device();
    pair.manager.close();
    for (Executable call :
        List.<Executable>of(
            () -> end.queuePair.post(send.send(1)),
            () -> end.domain.register(end.region.memory(), Set.of()),
            () -> end.domain.createQueuePair(end.queuePair.config()),
            () -> device.port(1),
            () -> device.gids(1),
            () -> device.createCompletionQueue(1, () -> {}),
            device::allocateProtectionDomain)) {
      assertEquals(Reason.CLOSED, assertThrows(RdmaException.class, call).reason());
    }
    end.queuePair.close();
    end.region.close();
  }

  @Test
  void aHandlerThatThrowsLosesNoOtherCompletion() {
    for (int i = 0; i < 3; i++) {
      pair.server.queuePair.post(receive.receive(i).segment(pair.server.region, 0, 8));
    }
    pair.server.id.disconnect();
    long[] seen = {0};
    Await.until(
        "all three are flushed",
        () -> {
          try {
            pair.server.completions.poll(
                c -> {
                  assertEquals(seen[0]++, c.id());
                  throw new IllegalStateException();
                },
                8);
          } catch (IllegalStateException expected) {
            assertTrue(seen[0] > 0);
          }
          return seen[0] == 3;
        });
  }

  /** Method handles and the compiler allocate once, in a round that cannot be foreseen. */
  private static long leastAllocatedBy(Runnable round) {
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    long least = Long.MAX_VALUE;
    for (int i = 0; i < ROUNDS; i++) {
      long before = threads.getCurrentThreadAllocatedBytes();
      round.run();
      least = Math.min(least, threads.getCurrentThreadAllocatedBytes() - before);
    }
    return least;
  }

  private void exchange(int messages) {
    for (int i = 0; i < messages; i++) {
      pair.server.queuePair.post(receive.receive(i).segment(pair.server.region, 0, 64));
      pair.client.queuePair.post(send.send(i).segment(pair.client.region, 0, 64));
      for (int ended = 0; ended < 2 && !Thread.currentThread().isInterrupted(); Thread.yield()) {
        ended += pair.server.completions.poll(count, 8) + pair.client.completions.poll(count, 8);
      }
    }
  }

  private static CompletableFuture<Reason> repeat(CountDownLatch running, Runnable call) {
    CompletableFuture<Reason> ended = new CompletableFuture<>();
    Thread.ofPlatform()
        .daemon()
        .start(
            () -> {
              running.countDown();
              while (!ended.isDone()) {
                try {
                  call.run();
                } catch (RdmaException e) {
                  if (e.reason() == Reason.CLOSED) {
                    ended.complete(e.reason());
                  }
                } catch (RuntimeException e) {
                  ended.completeExceptionally(e);
                }
              }
            });
    return ended;
  }
}

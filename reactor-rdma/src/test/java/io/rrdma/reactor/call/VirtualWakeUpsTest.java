package io.rrdma.reactor.call;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Await;
import io.rrdma.transport.Threading;
import io.rrdma.transport.Transport;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class VirtualWakeUpsTest {
  private final Transport transport = Transport.builder().threading(Threading.CALLER).build();
  private final List<Runnable> relays = new ArrayList<>();
  private final List<Thread> waiters = new ArrayList<>();

  @AfterEach
  void close() {
    transport.close();
  }

  @Test
  void aFewAreWokenByTheLoop() {
    answer(VirtualWakeUps.CROWD - 1, relays::add);
    transport.poll();
    awaitAllWoken();
    assertEquals(List.of(), relays);
  }

  @Test
  void aCrowdIsLeftToOneRelay() {
    answer(100, relays::add);
    transport.poll();
    transport.poll();
    assertEquals(1, relays.size());
    assertTrue(waiters.stream().allMatch(Thread::isAlive));
    relays.getFirst().run();
    awaitAllWoken();
  }

  @Test
  void withNoHeapForARelayTheLoopWakesThemAll() {
    answer(
        100,
        _ -> {
          throw new OutOfMemoryError("Thrown by the test");
        });
    transport.poll();
    awaitAllWoken();
  }

  @Test
  void aLoopThatHasEndedLeavesNobodyWaiting() {
    VirtualWakeUps wakeUps = answer(1, relays::add);
    transport.close();
    wakeUps.add(newWaiter());
    awaitAllWoken();
  }

  private VirtualWakeUps answer(int count, Executor relay) {
    transport.poll();
    VirtualWakeUps wakeUps = new VirtualWakeUps(transport.nextLoop(), relay);
    for (int i = 0; i < count; i++) {
      wakeUps.add(newWaiter());
    }
    return wakeUps;
  }

  private Thread newWaiter() {
    waiters.add(Thread.startVirtualThread(LockSupport::park));
    return waiters.getLast();
  }

  private void awaitAllWoken() {
    Await.until("every waiter has been woken", () -> waiters.stream().noneMatch(Thread::isAlive));
  }
}

package io.rrdma.reactor.call;

import io.rrdma.transport.loop.Loop;
import io.rrdma.transport.loop.ReadyTask;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.locks.LockSupport;

/**
 * Wakes the virtual threads whose replies came in one turn. A loop that woke them one by one would
 * pay a system call for each, as a carrier runs one and sleeps again. So it leaves a crowd to one
 * more virtual thread, which wakes them from a carrier. For the loop's thread.
 */
final class VirtualWakeUps extends ReadyTask {
  static final int CROWD = 3;

  private static final ThreadFactory RELAYS =
      Thread.ofVirtual().name("rrdma-wake-up").inheritInheritableThreadLocals(false).factory();

  private final Loop loop;
  private final Executor relay;
  private final List<Thread> due = new ArrayList<>();

  VirtualWakeUps(Loop loop) {
    this(loop, task -> RELAYS.newThread(task).start());
  }

  VirtualWakeUps(Loop loop, Executor relay) {
    this.loop = loop;
    this.relay = relay;
  }

  void add(Thread waiter) {
    if (loop.isClosed()) {
      LockSupport.unpark(waiter); // No turn follows.
      return;
    }
    try {
      due.add(waiter);
      loop.schedule(this);
    } catch (OutOfMemoryError full) {
      LockSupport.unpark(waiter);
    }
  }

  @Override
  protected void onReady() {
    if (due.size() < CROWD || !tryRelay()) {
      for (int i = 0; i < due.size(); i++) {
        LockSupport.unpark(due.get(i));
      }
    }
    due.clear();
    loop.onHandOver();
  }

  private boolean tryRelay() {
    try {
      List<Thread> crowd = List.copyOf(due);
      relay.execute(() -> crowd.forEach(LockSupport::unpark));
      return true;
    } catch (OutOfMemoryError full) {
      return false;
    }
  }
}

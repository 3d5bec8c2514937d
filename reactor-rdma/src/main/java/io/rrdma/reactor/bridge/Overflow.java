package io.rrdma.reactor.bridge;

import io.rrdma.transport.loop.Loop;
import io.rrdma.transport.quota.Quota;
import io.rrdma.verbs.report.ErrorLog;
import java.util.ArrayList;
import java.util.List;

/**
 * Holds an endpoint's new work, in order, while a shared loop's command ring is full. So another
 * endpoint's burst only delays it. Work that is accepted runs exactly once. Any thread may call.
 */
public final class Overflow {
  private static final ErrorLog ERRORS = new ErrorLog(Loop.class);

  private final Loop loop;
  private final Quota slots;
  private final Runnable drain = this::drain;
  private final List<Runnable> held = new ArrayList<>();
  private volatile boolean holding;

  public Overflow(Loop loop, Quota slots) {
    this.loop = loop;
    this.slots = slots;
  }

  /** Like {@link Loop#tryExecute}, with the endpoint's slots beyond the ring's. */
  public boolean tryExecute(Runnable work) {
    return (!holding && loop.tryExecute(work)) || hold(work);
  }

  private synchronized boolean hold(Runnable work) {
    if (slots.isFull()) {
      return false;
    }
    loop.onFinish(drain);
    if (loop.isClosed()) {
      return false;
    }
    held.add(work);
    slots.add(1);
    if (!holding) {
      holding = true;
      loop.execute(drain);
    }
    return true;
  }

  /** Runs what is held, at once. For the loop's thread. */
  public void drain() {
    List<Runnable> taken;
    synchronized (this) {
      taken = new ArrayList<>(held);
      held.clear();
      slots.add(-taken.size());
      holding = false;
      loop.forgetOnFinish(drain);
    }
    for (Runnable work : taken) {
      try {
        work.run();
      } catch (RuntimeException | Error e) {
        ERRORS.report("A task on a loop's thread failed", e);
      }
    }
  }
}

package io.rrdma.verbs.soft;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.driver.Driver;
import io.rrdma.verbs.driver.Timer;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Gives a device its time: it has the device's lock, polls its active carriers, and leaves quiet
 * ones to the selector. A method that does not take the lock needs it.
 */
public final class DeviceScheduler implements Driver.Source {
  /** Gives the lock up. */
  public final class Hold implements AutoCloseable {
    @Override
    public void close() {
      if (lock != null) {
        lock.unlock();
      }
    }
  }

  private static final long QUIET_NS = TimeUnit.MILLISECONDS.toNanos(1);
  private static final long LEASE_NS = TimeUnit.MILLISECONDS.toNanos(1);
  private static final Thread STRANGER = Thread.ofVirtual().unstarted(() -> {});

  public final Driver driver;
  private final @Nullable DeviceLock lock;
  private final Hold hold = new Hold();
  private final Timer lease;
  private final ArrayList<Carrier> active = new ArrayList<>();
  private int unreportedWork;
  private boolean polledElsewhere;
  private boolean armedSinceSleep;
  private boolean leased;
  private volatile boolean closed;

  /** On the driver's thread. With {@code oneThread} no other uses the device, so it has no lock. */
  public DeviceScheduler(Driver driver, boolean oneThread) {
    this.driver = driver;
    lock = oneThread ? null : new DeviceLock();
    lease = driver.timer(() -> {});
  }

  /** Takes the device's lock, if it has one, until the result is closed. The lock is reentrant. */
  public Hold lock() {
    if (lock != null) {
      lock.lock();
    }
    return hold;
  }

  /** Runs an action under the lock. Not for the message path. */
  public void locked(Runnable action) {
    try (var _ = lock()) {
      action.run();
    }
  }

  /** Runs an action under the lock on the driver's thread, later. Any thread may call. */
  public void later(long delayNs, Runnable action) {
    driver.execute(() -> driver.timer(() -> locked(action)).set(delayNs));
  }

  /** Has a carrier polled until it has been quiet for a while. */
  public void activate(Carrier carrier) {
    if (!carrier.active) {
      active.add(carrier);
      carrier.active = carrier.busy = true;
      driver.wakeup();
    }
  }

  /** Stops polling a carrier, as when it is closed. */
  public void deactivate(Carrier carrier) {
    carrier.active = false;
    active.remove(carrier);
  }

  @Override
  public int tend(long nowNs) {
    try (var _ = lock()) {
      poll();
      dismissQuiet(nowNs);
      int work = unreportedWork;
      unreportedWork = 0;
      return work;
    }
  }

  @Override
  public boolean prepareToSleep() {
    try (var _ = lock()) {
      // While another thread busy-polls, sleep flags would only cost each sender a system call.
      leased = polledElsewhere && !armedSinceSleep && !active.isEmpty();
      polledElsewhere = false;
      armedSinceSleep = false;
      if (leased) {
        lease.set(LEASE_NS);
        return true;
      }
      for (int i = active.size() - 1; i >= 0; i = Math.min(i, active.size()) - 1) {
        dismiss(active.get(i));
      }
      return active.isEmpty();
    }
  }

  /** Moves the traffic for a thread that polls, unless another is at it. Takes the lock. */
  void progress() {
    if (lock == null) {
      poll();
    } else if (lock.lockIfIdle()) {
      try {
        polledElsewhere |= !driver.inThread();
        poll();
      } finally {
        lock.unlock();
      }
    }
  }

  /** Notes that a poller may be about to sleep, and so cannot be relied on. */
  void noteArmed() {
    armedSinceSleep = true;
    if (leased) {
      leased = false;
      driver.wakeup();
    }
  }

  /** Whether every thread that moves the device's traffic may touch the memory. */
  boolean canReach(MemorySegment memory) {
    return lock == null || memory.isAccessibleBy(STRANGER);
  }

  /** Whether the device is closed. Any thread may call. */
  boolean isClosed() {
    return closed;
  }

  void close() {
    closed = true;
    driver.remove(this);
  }

  /** A carrier that leaves during the pass makes another miss this one turn, and no more. */
  private void poll() {
    for (int i = 0; i < active.size(); i++) {
      poll(active.get(i));
    }
  }

  private void poll(Carrier carrier) {
    try {
      if (carrier.thrown != null) {
        fail(carrier, carrier.thrown);
      } else if (carrier.poll() != 0) {
        carrier.busy = true;
        unreportedWork = 1;
      }
    } catch (RuntimeException | Error e) {
      // Failing it needs heap, of which there may be none now. Each later poll tries that.
      carrier.thrown = carrier.thrown == null ? e : carrier.thrown;
    }
  }

  private void fail(Carrier carrier, Throwable error) {
    driver.errors().report("A link failed, which ends its connections", error);
    carrier.onThrown(RdmaException.of(error));
    carrier.thrown = null;
  }

  private void dismissQuiet(long nowNs) {
    for (int i = active.size() - 1; i >= 0; i = Math.min(i, active.size()) - 1) {
      Carrier carrier = active.get(i);
      if (carrier.busy) {
        carrier.busy = false;
        carrier.busyAtNs = nowNs;
      } else if (nowNs - carrier.busyAtNs > QUIET_NS && (active.size() > 1 || leased)) {
        dismiss(carrier); // Not the only one: a spinning loop loses nothing by watching that.
      }
    }
  }

  private void dismiss(Carrier carrier) {
    if (carrier.thrown == null && carrier.leaveToSelector()) {
      deactivate(carrier);
    }
  }
}

package io.rrdma.verbs.soft;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.driver.Driver;
import io.rrdma.verbs.driver.Timer;
import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A device's active carriers, and the rules for leaving them to the selector. */
final class Carriers {
  private static final long QUIET_NS = TimeUnit.MILLISECONDS.toNanos(1);
  private static final long LEASE_NS = TimeUnit.MILLISECONDS.toNanos(1);

  private final Driver driver;
  private final Timer lease;
  private @Nullable Carrier[] listed = new Carrier[4];
  private int count;
  private int unreportedWork;
  private boolean polledElsewhere;
  private boolean armedSinceSleep;
  private boolean leased;

  Carriers(Driver driver) {
    this.driver = driver;
    lease = driver.timer(() -> {});
  }

  void activate(Carrier carrier) {
    if (carrier.active) {
      return;
    }
    if (count == listed.length) {
      listed = Arrays.copyOf(listed, 2 * count);
    }
    listed[count++] = carrier;
    carrier.active = true;
    carrier.busy = true;
    driver.wakeup();
  }

  void deactivate(Carrier carrier) {
    for (int i = count - 1; carrier.active; i--) {
      if (carrier.equals(listed[i])) {
        listed[i] = listed[--count];
        listed[count] = null;
        carrier.active = false;
      }
    }
  }

  /** A carrier that leaves during the pass makes another miss this one turn, and no more. */
  void poll() {
    for (int i = 0; i < count; i++) {
      poll(i);
    }
  }

  private void poll(int index) {
    Carrier carrier = Objects.requireNonNull(listed[index]);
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

  /** Notes a poll by a thread that is not the driver's. */
  void notePollElsewhere() {
    polledElsewhere = true;
  }

  /** Notes that a poller may be about to sleep, and so cannot be relied on. */
  void noteArmed() {
    armedSinceSleep = true;
    if (leased) {
      leased = false;
      driver.wakeup();
    }
  }

  int tend(long nowNs) {
    poll();
    for (int i = count - 1; i >= 0; i = Math.min(i, count) - 1) {
      Carrier carrier = Objects.requireNonNull(listed[i]);
      if (carrier.busy) {
        carrier.busy = false;
        carrier.busyAtNs = nowNs;
      } else if (nowNs - carrier.busyAtNs > QUIET_NS
          && (count > 1 || leased) // A spinning loop loses nothing by watching one link.
          && canLeave(carrier)) {
        deactivate(carrier);
      }
    }
    int work = unreportedWork;
    unreportedWork = 0;
    return work;
  }

  boolean prepareToSleep() {
    // While another thread busy-polls, sleep flags would only cost each sender a system call.
    leased = polledElsewhere && !armedSinceSleep && count > 0;
    polledElsewhere = false;
    armedSinceSleep = false;
    if (leased) {
      lease.set(LEASE_NS);
      return true;
    }
    for (int i = count - 1; i >= 0; i = Math.min(i, count) - 1) {
      Carrier carrier = Objects.requireNonNull(listed[i]);
      if (canLeave(carrier)) {
        deactivate(carrier);
      }
    }
    return count == 0;
  }

  private static boolean canLeave(Carrier carrier) {
    return carrier.thrown == null && carrier.leaveToSelector();
  }
}

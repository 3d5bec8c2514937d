package io.rrdma.verbs.ffi;

import io.rrdma.verbs.RdmaException;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;

/**
 * Keeps a {@link Handle} from being freed during a call on the message path, for the price of one
 * uncontended compare-and-set. It admits one thread, so it guards that call's structures too.
 */
public final class Gate {
  private static final int OPEN = 0;
  private static final int BUSY = 1;
  private static final int SHUT = 2;
  private static final AtomicIntegerFieldUpdater<Gate> STATE =
      AtomicIntegerFieldUpdater.newUpdater(Gate.class, "state");

  private final Handle handle;
  private volatile int state;

  Gate(Handle handle) {
    this.handle = handle;
  }

  /**
   * Must be followed by {@link #leave}, with no application code between the two.
   *
   * @throws RdmaException if the handle is closed
   */
  public void enter() {
    if (!STATE.compareAndSet(this, OPEN, BUSY)) {
      contend();
    }
  }

  public void leave() {
    STATE.lazySet(this, OPEN);
  }

  /** Waits for whoever is inside. One who enters later sees what the caller wrote before. */
  public void awaitLeaving() {
    while (state == BUSY) {
      Thread.yield();
    }
  }

  /** Follows {@link #enter}, in place of {@link #leave}. */
  void shut() {
    state = SHUT;
  }

  private void contend() {
    do {
      if (state == SHUT) {
        throw handle.closedException();
      }
      Thread.yield();
    } while (!STATE.compareAndSet(this, OPEN, BUSY));
  }
}

package io.rrdma.verbs.soft;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;

/** A lock that a busy-polling thread cannot keep from the others. */
final class DeviceLock {
  private static final int SPINS = 2000;

  private final ReentrantLock lock = new ReentrantLock();
  private final AtomicInteger waiting = new AtomicInteger();

  @SuppressWarnings("LockNotBeforeTry") // The caller unlocks.
  void lock() {
    if (lock.tryLock()) {
      return;
    }
    waiting.incrementAndGet();
    for (int i = 0; i < SPINS && lock.isLocked(); i++) {
      Thread.onSpinWait();
    }
    lock.lock();
    waiting.decrementAndGet();
  }

  /** Takes the lock only if nobody has it or wants it. */
  boolean lockIfIdle() {
    return waiting.get() == 0 && lock.tryLock();
  }

  void unlock() {
    lock.unlock();
  }
}

package io.rrdma.transport.poll;

import io.rrdma.transport.loop.Loop;
import io.rrdma.verbs.CompletionQueue;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.driver.Driver;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A loop's duty cycle. A turn takes completions, then tasks, and then flushes what they produced.
 * Only the loop's thread may call a method that does not say otherwise.
 */
public final class PollingLoop extends Loop {
  /** A short turn costs less than a look at the clock, so most turns go without one. */
  private static final int CLOCK_TURNS = 16;

  private final Driver driver;
  private final CompletionRing completions;
  private final Agendas agendas;
  private final BooleanSupplier adoptCaller;
  private final BooleanSupplier lastLook = this::lastLook;
  private final long sleepAfterNs;
  private final Idler idler;
  private @Nullable PollerThread poller;
  private int turnsSinceClock;
  private int served;

  /** The driver's count as the application began to poll, or -1 if it does not. */
  private long timersAtPoll = -1;

  private int turnsPerClock = CLOCK_TURNS;
  private boolean stopping;
  private volatile @Nullable RdmaException failure;

  /** Odd while the loop sleeps. It stands still at an even value while a handler blocks. */
  private final AtomicLong pulse = new AtomicLong();

  /**
   * Makes a loop that has no thread yet.
   *
   * @param sleepAfterNs the quiet spell before it sleeps, or {@code Long.MAX_VALUE} to spin
   * @param adoptCaller makes the calling thread the loop's, if it may be
   */
  public PollingLoop(
      Driver driver, int commandSlots, long sleepAfterNs, BooleanSupplier adoptCaller) {
    super(driver, commandSlots);
    this.driver = driver;
    this.sleepAfterNs = sleepAfterNs;
    this.adoptCaller = adoptCaller;
    idler = new Idler(sleepAfterNs);
    agendas = new Agendas(driver.errors());
    completions = new CompletionRing(agendas, driver.errors());
  }

  /** Throws unless the caller is the loop's thread, or can become it. Any thread may call. */
  public void requireThread() {
    if (!inLoop() && !adoptCaller.getAsBoolean()) {
      throw new IllegalStateException(
          "Only the connection's loop may do this, not "
              + Thread.currentThread().getName()
              + ": call from a handler, or through Connection.execute");
    }
  }

  /** Runs a task at once on the loop's thread, and else as {@link #execute} does. */
  public void runOrExecute(Runnable task) {
    if (inLoop()) {
      task.run();
    } else {
      execute(task);
    }
  }

  @Override
  public void onHandOver() {
    idler.onHandOver();
  }

  /** For tasks of the control path, which must run even if turns fail. Any thread may call. */
  public Driver driver() {
    return driver;
  }

  public Agenda newAgenda() {
    return agendas.add();
  }

  /**
   * Polls a queue from now on. It must notify {@link #onNotification}.
   *
   * @param onFailure is run on the loop if the queue throws, after which it is no longer polled
   */
  public void watch(CompletionQueue queue, Consumer<Throwable> onFailure) {
    completions.watch(queue, cause -> driver.execute(() -> onFailure.accept(cause)));
    if (queue instanceof Driver.Waker waker) {
      waker.wake(poller == null ? driver : poller.bed);
    }
    onNotification();
  }

  public void unwatch(CompletionQueue queue) {
    completions.unwatch(queue);
  }

  /** Wakes whichever thread polls the queues. Any thread may call. */
  public void onNotification() {
    PollerThread dedicated = poller;
    if (dedicated == null) {
      driver.wakeup();
    } else {
      dedicated.wakeup();
    }
  }

  /** Leaves the queues to a second thread. To be called before the loop has its own. */
  public void addPoller(ThreadFactory factory) {
    PollerThread second = new PollerThread(completions, driver, sleepAfterNs, factory);
    second.start();
    poller = second;
  }

  /** Takes turns until {@link #stop}. */
  public void run() {
    while (!stopping) {
      step(Long.MAX_VALUE);
      Thread.interrupted(); // A selector does not sleep while the flag is set.
    }
  }

  /** Takes one turn for a caller, who may have offered since the last. Returns the work done. */
  public int poll() {
    long handled = completions.drained();
    timersAtPoll = driver.timersRun();
    int work = agendas.flush() + turn();
    if (work > 0) {
      idler.onWork();
      return work;
    }
    return (int) (completions.drained() - handled);
  }

  /**
   * Polls through a quiet spell and then sleeps, until there is work, a timer has run since the
   * last {@link #poll}, or the time is over.
   */
  public int await(long timeoutNs) {
    long startNs = System.nanoTime();
    long handled = completions.drained();
    served = 0;
    for (long spentNs = 0; spentNs < timeoutNs; spentNs = Math.max(0, driver.nowNs() - startNs)) {
      int work = step(timeoutNs - spentNs);
      // What is no reason to spin may still have run a handler, for which the caller waits.
      work = work > 0 ? work : served + (int) (completions.drained() - handled);
      if (work > 0 || stopping || ranTimer() || Thread.currentThread().isInterrupted()) {
        timersAtPoll = -1;
        return work;
      }
    }
    return 0;
  }

  public void stop() {
    stopping = true;
  }

  /** Stops a loop that cannot go on. */
  public void fail(RdmaException cause) {
    failure = cause;
    stop();
  }

  @Override
  public @Nullable RdmaException failure() {
    return failure;
  }

  public boolean isStopping() {
    return stopping;
  }

  /** Stops polling and runs the last tasks. The driver stays open, for closing the devices. */
  public void finish() {
    if (poller != null) {
      poller.stop();
    }
    runLastTasks();
  }

  long pulse() {
    return pulse.getOpaque();
  }

  /** A timer's action may have left the application something to do between polls. */
  private boolean ranTimer() {
    return timersAtPoll >= 0 && timersAtPoll != driver.timersRun();
  }

  private int step(long maxSleepNs) {
    int work = turn();
    if (work == 0 && turnsSinceClock == 0 && !stopping && idler.idle(driver.nowNs())) {
      work = sleep(maxSleepNs);
    }
    if (work > 0) {
      idler.onWork();
    }
    return work;
  }

  private int turn() {
    collect();
    int work = completions.isEmpty() ? 0 : completions.drain();
    if (hasTasks()) {
      idler.onTasks();
      work += runTasks();
    }
    work += agendas.flush();
    turnsSinceClock += 1 + work;
    return turnsSinceClock >= turnsPerClock ? work + keepTime() : work;
  }

  private void collect() {
    if (poller == null) {
      completions.fill();
    }
  }

  private int keepTime() {
    long nowNs = System.nanoTime();
    // A caller who pauses between polls must not wait that many pauses for sockets and timers.
    turnsPerClock = nowNs - driver.nowNs() < Driver.SELECT_INTERVAL_NS / 2 ? CLOCK_TURNS : 1;
    turnsSinceClock = 0;
    pulse.setOpaque(pulse.getPlain() + 2);
    return driver.poll(nowNs);
  }

  private int sleep(long maxNs) {
    pulse.setOpaque(pulse.getPlain() + 1);
    served = driver.sleep(ranTimer() ? 0 : maxNs, lastLook);
    pulse.setOpaque(pulse.getPlain() + 1);
    collect();
    // What woke the loop counts through its completions if it has any, so a heartbeat does not.
    return (completions.isEmpty() ? served : 0) + turn();
  }

  private boolean lastLook() {
    if (poller == null) {
      completions.arm();
    }
    collect();
    return !completions.isEmpty() || hasTasks() || agendas.hasUnflushed();
  }
}

package io.rrdma.transport.loop;

import io.rrdma.verbs.CompletionQueue;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.driver.Driver;
import io.rrdma.verbs.engine.ReceiveFeed;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One thread's duty cycle. A turn takes completions, commands and ready tasks, then flushes what
 * they produced. Only the loop's thread may call a method that does not say otherwise.
 */
public final class Loop {
  /** A short turn costs less than a look at the clock, so most turns go without one. */
  private static final int CLOCK_TURNS = 16;

  private final Driver driver = new Driver();
  private final CommandRing commands;
  private final CompletionRing completions;
  private final ReadyList ready = new ReadyList(driver.errors());
  private final FlushList unflushed = new FlushList(driver.errors());
  private final Set<Runnable> finishers = ConcurrentHashMap.newKeySet();
  private final BooleanSupplier lastLook = this::lastLook;
  private final long sleepAfterNs;
  private final Idler idler;
  private @Nullable PollerThread poller;
  private int turnsSinceClock;
  private int served;
  private int turnsPerClock = CLOCK_TURNS;
  private boolean stopping;
  private volatile boolean closed;
  private volatile @Nullable RdmaException failure;

  /** Odd while the loop sleeps. It stands still at an even value while a handler blocks. */
  private final AtomicLong pulse = new AtomicLong();

  /**
   * Makes a loop that has no thread yet.
   *
   * @param sleepAfterNs the quiet spell before it sleeps, or {@code Long.MAX_VALUE} to spin
   */
  public Loop(CompletionSink sink, int commandSlots, long sleepAfterNs) {
    this.sleepAfterNs = sleepAfterNs;
    idler = new Idler(sleepAfterNs);
    commands = new CommandRing(commandSlots, driver.errors());
    completions = new CompletionRing(sink, driver, driver.errors());
  }

  /** Whether the caller is the loop's thread. Any thread may call. */
  public boolean inLoop() {
    return driver.inThread();
  }

  /**
   * Runs a task later on the loop, exactly once if it is accepted. Any thread may call.
   *
   * @return false if the command ring is full or the loop is closed
   */
  public boolean tryExecute(Runnable task) {
    if (closed || !commands.offer(task)) {
      return false;
    }
    if (!inLoop()) {
      driver.wakeup();
    }
    return true;
  }

  /** Like {@link #tryExecute}, but a full ring only delays the task. Any thread may call. */
  public void execute(Runnable task) {
    if (!tryExecute(task) && !closed) {
      driver.execute(() -> execute(task));
    }
  }

  /** Runs a task at once if this is the loop's thread, and else as {@link #execute} does. */
  public void runOrExecute(Runnable task) {
    if (inLoop()) {
      task.run();
    } else {
      execute(task);
    }
  }

  /** Has the task run at least once from now on, unless the loop closes. Any thread may call. */
  public void schedule(ReadyTask task) {
    if (inLoop()) {
      ready.add(task);
    } else if (ready.push(task)) {
      driver.wakeup();
    }
  }

  /** Whether the loop has ended, after closing every connection. Any thread may call. */
  public boolean isClosed() {
    return closed;
  }

  /** Runs an action as the loop ends, for what would wait on a timer. Any thread may call. */
  public void onFinish(Runnable action) {
    finishers.add(action);
  }

  /** Undoes {@link #onFinish}. Any thread may call. */
  public void forgetOnFinish(Runnable action) {
    finishers.remove(action);
  }

  /** Says that another thread has the next move, and may need this core to make it. */
  public void onHandOver() {
    idler.onHandOver();
  }

  /** Makes a timer that is not yet set. */
  public LoopTimer timer(Runnable action) {
    return new LoopTimer(driver.timer(action));
  }

  /** For timers, the time, and tasks of the control path. Any thread may call. */
  public Driver driver() {
    return driver;
  }

  /** Flushes at the end of this turn. The caller makes sure that it is listed only once. */
  public void flushLater(Flushable flushable) {
    unflushed.add(flushable);
  }

  /** Polls a queue from now on. It must notify {@link #onNotification}. */
  public void watch(CompletionQueue queue) {
    if (poller == null && queue instanceof ReceiveFeed.Source source) {
      source.feed(completions);
    }
    completions.watch(queue);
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
    int work = (unflushed.isEmpty() ? 0 : unflushed.flush()) + turn();
    if (work > 0) {
      idler.onWork();
      return work;
    }
    return (int) (completions.drained() - handled);
  }

  /** Polls through a quiet spell and then sleeps, until there is work or the time is over. */
  public int await(long timeoutNs) {
    long startNs = System.nanoTime();
    long handled = completions.drained();
    served = 0;
    for (long spentNs = 0; spentNs < timeoutNs; spentNs = Math.max(0, driver.nowNs() - startNs)) {
      int work = step(timeoutNs - spentNs);
      // What is no reason to spin may still have run a handler, for which the caller waits.
      work = work > 0 ? work : served + (int) (completions.drained() - handled);
      if (work > 0 || stopping || Thread.currentThread().isInterrupted()) {
        return work;
      }
    }
    return 0;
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

  private int sleep(long maxNs) {
    pulse.setOpaque(pulse.getPlain() + 1);
    served = driver.sleep(maxNs, lastLook);
    pulse.setOpaque(pulse.getPlain() + 1);
    if (poller == null) {
      completions.fill();
    }
    // What woke the loop counts through its completions if it has any, so a heartbeat does not.
    return (completions.isEmpty() ? served : 0) + turn();
  }

  public void stop() {
    stopping = true;
  }

  /** Stops a loop that cannot go on. */
  public void fail(RdmaException cause) {
    failure = cause;
    stop();
  }

  /** Why the loop could not go on, if it could not. Any thread may call. */
  public @Nullable RdmaException failure() {
    return failure;
  }

  public boolean isStopping() {
    return stopping;
  }

  /** Stops polling and runs the last commands. The driver stays open, for closing the devices. */
  public void finish() {
    if (poller != null) {
      poller.stop();
    }
    closed = true;
    commands.close();
    finishers.forEach(Runnable::run);
    ready.run();
  }

  long pulse() {
    return pulse.getOpaque();
  }

  private int turn() {
    int work =
        poller == null
            ? completions.fillAndDrain()
            : completions.isEmpty() ? 0 : completions.drain();
    if (!commands.isEmpty()) {
      work += commands.drain();
    }
    if (!ready.isEmpty()) {
      work += ready.run();
    }
    if (!unflushed.isEmpty()) {
      work += unflushed.flush();
    }
    turnsSinceClock += 1 + work;
    return turnsSinceClock >= turnsPerClock ? work + keepTime() : work;
  }

  private int keepTime() {
    long nowNs = System.nanoTime();
    // A caller who pauses between polls must not wait that many pauses for sockets and timers.
    turnsPerClock = nowNs - driver.nowNs() < Driver.SELECT_INTERVAL_NS / 2 ? CLOCK_TURNS : 1;
    turnsSinceClock = 0;
    pulse.setOpaque(pulse.getPlain() + 2);
    return driver.poll(nowNs);
  }

  private boolean lastLook() {
    if (poller == null) {
      completions.arm();
      completions.fill();
    }
    return !completions.isEmpty()
        || !commands.isEmpty()
        || !ready.isEmpty()
        || !unflushed.isEmpty();
  }
}

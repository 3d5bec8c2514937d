package io.rrdma.verbs.driver;

import io.rrdma.verbs.report.ErrorLog;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.invoke.VarHandle;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Lends one thread to the engines, which have none of their own. That thread calls {@link #poll}
 * while it is busy and {@link #sleep} when it is not. Only it may call a method that does not say
 * otherwise.
 */
public final class Driver implements Executor, AutoCloseable {
  /** Something that is polled directly while it is busy, and wakes the selector when it is not. */
  public interface Source {
    /** Does what is pending, and leaves quiet links to the selector. Returns the work done. */
    int tend(long nowNs);

    /**
     * Leaves every link to the selector: sets its sleep flag, fences, and looks once more.
     *
     * @return false if there is work, so that the thread must stay awake
     */
    boolean prepareToSleep();
  }

  /** A completion queue whose notifications would otherwise come by way of another thread. */
  public interface Waker {
    /**
     * Has the driver's own selector wait for them, and for those of the device's other queues, if
     * that can be done. They then run on its thread, while it polls or sleeps. Any thread may call.
     */
    void wake(Driver driver);
  }

  /** How often a busy thread pays for the system call that asks the selector. */
  public static final long SELECT_INTERVAL_NS = TimeUnit.MICROSECONDS.toNanos(100);

  private static final int TASKS_PER_POLL = 64;

  private final Selector selector;
  private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
  private final TimerQueue timers = new TimerQueue();
  private final AtomicBoolean sleeping = new AtomicBoolean();
  private final DriverForecast forecast = new DriverForecast();
  private final Queue<SelectionKey> selected = new ArrayDeque<>();
  private final Queue<BooleanSupplier> chores = new ArrayDeque<>();
  private final Consumer<SelectionKey> collect = selected::add;
  private final ErrorLog errors = new ErrorLog(Driver.class);
  private Source[] sources = {};
  private volatile @Nullable Thread owner;
  private long nowNs = System.nanoTime();
  private long selectedNs = nowNs;
  private long timersRun;

  public Driver() {
    try {
      selector = Selector.open();
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot open a selector: raise `ulimit -n`", e);
    }
  }

  /** Makes {@code thread} the driver's thread, or leaves it with none. */
  public void lendTo(@Nullable Thread thread) {
    owner = thread;
  }

  /** Whether the caller is the driver's thread. Any thread may call. */
  @SuppressWarnings("ReferenceEquality")
  public boolean inThread() {
    return Thread.currentThread() == owner;
  }

  /** Takes what is thrown on this thread and has nobody to go to. Any thread may call. */
  public ErrorLog errors() {
    return errors;
  }

  /** The time at the last poll or wake-up. */
  public long nowNs() {
    return nowNs;
  }

  /** Runs {@code onReady} whenever a non-blocking channel is ready. Any thread may call. */
  public SelectionKey register(SelectableChannel channel, int operations, Runnable onReady)
      throws ClosedChannelException {
    SelectionKey key = channel.register(selector, operations, onReady);
    if (!inThread()) {
      wakeup();
    }
    return key;
  }

  /**
   * Frees the descriptors of closed channels now. The selector would hold them until its next use.
   */
  public void releaseClosedChannels() {
    try {
      selector.selectNow(_ -> {}); // Whatever is ready will be reported again.
    } catch (IOException | ClosedSelectorException e) {
      errors.report("Releasing closed channels failed", e);
    }
  }

  public void add(Source source) {
    sources = Arrays.copyOf(sources, sources.length + 1);
    sources[sources.length - 1] = source;
  }

  public void remove(Source source) {
    sources = Arrays.stream(sources).filter(s -> !s.equals(source)).toArray(Source[]::new);
  }

  /** Makes a timer that is not yet set. */
  public Timer timer(Runnable action) {
    return new Timer(timers, action);
  }

  public long timersRun() {
    return timersRun;
  }

  /** Runs a task later on the driver's thread. Any thread may call. Not for the message path. */
  @Override
  public void execute(Runnable task) {
    tasks.add(task);
    wakeup();
  }

  /**
   * Runs a chore before the selector is next asked, so that the work that woke the thread comes
   * first. The chore returns whether it found work.
   */
  public void defer(BooleanSupplier chore) {
    chores.add(chore);
  }

  /** Ends or prevents a sleep, after whatever the caller has published. Any thread may call. */
  public void wakeup() {
    VarHandle.fullFence();
    if (sleeping.get() && sleeping.compareAndSet(true, false)) {
      selector.wakeup();
    }
  }

  /**
   * Like {@link #wakeup}, for a task that may send. The peer that it is likely to send to is woken
   * first, so that the two wake up side by side. Any thread may call.
   */
  public void wakeupToSend() {
    VarHandle.fullFence();
    if (sleeping.get()) {
      try {
        forecast.onRoused();
      } catch (RuntimeException | Error e) {
        errors.report("Waking a peer ahead of a send failed", e); // The task is accepted already.
      } finally {
        wakeup();
      }
    }
  }

  /**
   * Notes a send over a link that was left to the selector. Any thread may call.
   *
   * @param bell wakes that link's peer if it sleeps, from any thread, even after the link's end
   */
  public void onFirstSend(Runnable bell) {
    if (inThread()) {
      forecast.onOutcome(bell);
    }
  }

  /** Runs what is due, without waiting. Returns the work done, which leaves timers out. */
  public int poll(long nowNs) {
    this.nowNs = nowNs;
    int work = tasks.isEmpty() ? 0 : runTasks();
    if (nowNs - selectedNs >= SELECT_INTERVAL_NS) {
      work += runChores();
      work += select(0);
      work += tend();
    }
    return work;
  }

  /**
   * Sleeps until a channel is ready, a timer is due, {@link #wakeup} is called or the time is over.
   *
   * @param hasWork the caller's last look, made once a wake-up can no longer be missed
   * @return the work done, which leaves timers out
   */
  public int sleep(long maxNs, BooleanSupplier hasWork) {
    int work = runChores();
    forecast.onOutcome(null);
    sleeping.set(true);
    boolean idle = work == 0;
    for (Source source : sources) {
      idle &= source.prepareToSleep();
    }
    idle = idle && !hasWork.getAsBoolean() && tasks.isEmpty();
    long waitNs = idle ? Math.min(maxNs, timers.nanosToNext(System.nanoTime())) : 0;
    work += select(Math.ceilDiv(Math.max(0, waitNs), 1_000_000));
    return work + runTasks() + tend();
  }

  /** Runs the tasks that are left, and closes the selector. */
  @Override
  public void close() {
    while (!tasks.isEmpty()) {
      runTasks();
    }
    try {
      selector.close();
    } catch (IOException e) {
      errors.report("Closing a selector failed", e);
    }
  }

  private int select(long waitMs) {
    int ready;
    try {
      ready = waitMs == 0 ? selector.selectNow(collect) : selector.select(collect, waitMs);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      awaken();
      selectedNs = nowNs;
    }
    // Outside the selection, so that a callback may use the selector.
    for (SelectionKey key = selected.poll(); key != null; key = selected.poll()) {
      if (key.isValid()) {
        run((Runnable) key.attachment());
      }
    }
    return ready;
  }

  private int runChores() {
    int work = 0;
    for (BooleanSupplier chore = chores.poll(); chore != null; chore = chores.poll()) {
      try {
        work += chore.getAsBoolean() ? 1 : 0;
      } catch (RuntimeException | Error e) {
        errors.report("A task on a loop's thread failed", e);
      }
    }
    return work;
  }

  private void awaken() {
    if (sleeping.get()) {
      sleeping.set(false);
    }
    nowNs = System.nanoTime();
  }

  private int tend() {
    int work = 0;
    for (Source source : sources) {
      work += source.tend(nowNs);
    }
    for (Timer due = timers.takeDue(nowNs); due != null; due = timers.takeDue(nowNs)) {
      timersRun++;
      run(due.action);
    }
    return work;
  }

  /** Runs a batch of the tasks that wait, and returns how many. */
  public int runTasks() {
    int count = 0;
    for (; count < TASKS_PER_POLL; count++) {
      Runnable task = tasks.poll();
      if (task == null) {
        break;
      }
      run(task);
    }
    return count;
  }

  private void run(Runnable task) {
    try {
      task.run();
    } catch (RuntimeException | Error e) {
      errors.report("A task on a loop's thread failed", e);
    }
  }
}

package io.rrdma.transport.loop;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.driver.Driver;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * One thread that owns connections, and runs their handlers, tasks and timers in turns. Any thread
 * may call. What a task or a timer throws is logged.
 */
@SuppressWarnings({
  "exports",
  "InvalidBlockTag",
  "MissingSummary"
}) // Only the transport makes loops.
public abstract class Loop implements Executor {
  private final Driver driver;
  private final CommandRing commands;
  private final ReadyList ready;
  private final Set<Runnable> finishers = ConcurrentHashMap.newKeySet();
  private volatile boolean closed;

  /**
   * @hidden
   */
  protected Loop(Driver driver, int commandSlots) {
    this.driver = driver;
    commands = new CommandRing(commandSlots, driver.errors());
    ready = new ReadyList(driver.errors());
  }

  /** Whether the caller is the loop's thread. */
  public final boolean inLoop() {
    return driver.inThread();
  }

  /**
   * Runs a task later on the loop, exactly once if it is accepted.
   *
   * @return false if the command ring is full or the loop is closed
   */
  public final boolean tryExecute(Runnable task) {
    if (closed || !commands.offer(Objects.requireNonNull(task, "task"))) {
      return false;
    }
    if (!inLoop()) {
      driver.wakeupToSend();
    }
    return true;
  }

  /**
   * Like {@link #tryExecute}, but a full ring only delays the task, which later ones may then pass.
   * A closed loop drops it.
   */
  @Override
  public final void execute(Runnable task) {
    if (!tryExecute(task) && !closed) {
      driver.execute(() -> execute(task));
    }
  }

  /** Has the task run at least once from now on, unless the loop closes. */
  public final void schedule(ReadyTask task) {
    if (inLoop()) {
      ready.add(task);
    } else if (ready.push(task)) {
      driver.wakeupToSend();
    }
  }

  /** Makes a timer that is not yet set. */
  public final LoopTimer timer(Runnable action) {
    return new LoopTimer(driver.timer(action));
  }

  /**
   * Has the loop's selector watch a non-blocking channel, and runs {@code onReady} on the loop
   * while the key has ready operations. A busy loop looks every 100 µs. For the loop's thread.
   */
  public final SelectionKey register(SelectableChannel channel, int operations, Runnable onReady)
      throws ClosedChannelException {
    driver.releaseClosedChannels(); // The channel may still have a cancelled key here.
    return driver.register(channel, operations, onReady);
  }

  /** Whether the loop has ended, after closing every connection. */
  public final boolean isClosed() {
    return closed;
  }

  /** Runs an action as the loop ends, for what would else wait on a timer for ever. */
  public final void onFinish(Runnable action) {
    finishers.add(action);
  }

  /** Undoes {@link #onFinish}. */
  public final void forgetOnFinish(Runnable action) {
    finishers.remove(action);
  }

  /** Why the loop could not go on, if it could not. */
  public abstract @Nullable RdmaException failure();

  /** Says, on the loop, that another thread has the next move and may need this core for it. */
  public abstract void onHandOver();

  /**
   * @hidden
   */
  protected final boolean hasTasks() {
    return !commands.isEmpty() || !ready.isEmpty();
  }

  /**
   * @hidden
   */
  protected final int runTasks() {
    int work = commands.isEmpty() ? 0 : commands.drain();
    return ready.isEmpty() ? work : work + ready.run();
  }

  /**
   * @hidden
   */
  protected final void runLastTasks() {
    closed = true;
    commands.close();
    finishers.forEach(Runnable::run);
    ready.run();
  }
}

package io.rrdma.transport.group;

import io.rrdma.cm.ConnectionManager;
import io.rrdma.transport.Connection;
import io.rrdma.transport.config.TransportSettings;
import io.rrdma.transport.connection.Commons;
import io.rrdma.transport.device.LoopDevices;
import io.rrdma.transport.link.Teardown;
import io.rrdma.transport.poll.PollingLoop;
import io.rrdma.transport.poll.Watchdog;
import io.rrdma.transport.room.RoomPool;
import io.rrdma.transport.seal.SealBuffers;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.driver.Driver;
import io.rrdma.verbs.engine.Engine;
import io.rrdma.verbs.report.ErrorLog;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadFactory;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One loop with its devices, and the berths of the transports that use it. It ends when the last of
 * them has left.
 */
final class Worker {
  final PollingLoop loop;
  final LoopThreads threads;
  final ConnectionManager manager;
  final LoopDevices devices;
  final RoomPool rooms;
  final SealBuffers seals = new SealBuffers();
  final ErrorLog errors = new ErrorLog(Connection.class);
  private final TransportSettings settings;
  private final Set<Berth> berths = ConcurrentHashMap.newKeySet();
  private volatile @Nullable Thread thread;

  /** Whether it gives no more berths. */
  private volatile boolean retired;

  /** Connections and control calls. */
  private int holds;

  @SuppressWarnings("NullAway") // The parts only keep these references.
  Worker(TransportSettings settings, Supplier<List<Engine>> engines, ErrorLog failedTurns) {
    this.settings = settings;
    Driver driver = new Driver();
    loop = new PollingLoop(driver, settings.commandSlots, settings.sleepAfterNs, this::adoptCaller);
    threads = new LoopThreads(this, loop, settings, failedTurns);
    manager = ConnectionManager.open(driver, settings.engineOptions, engines);
    devices = new LoopDevices(settings, loop, this::hold);
    // A longest message may be on its way in each direction.
    rooms = new RoomPool(loop, 2L * settings.maxMessageBytes + (8 << 20));
    var _ = threads.ended.thenRun(() -> berths.forEach(berth -> berth.ended.complete(null)));
  }

  /** Gives the loop its thread, or else frees it and throws. Any thread may call. */
  void start(ThreadFactory factory) {
    Thread started;
    try {
      started = threads.start(task -> requireThread(factory.newThread(task)));
    } catch (RuntimeException | Error e) {
      threads.abandon();
      throw e;
    }
    thread = started;
    var _ =
        threads.ended.thenRun(Watchdog.watch(loop, started, settings.blockedLoopWarning)::close);
  }

  /** Makes room for a transport, unless the loop is ending. Any thread may call. */
  synchronized @Nullable Berth berth(Commons commons, boolean serves) {
    if (retired) {
      return null;
    }
    Berth berth = new Berth(this, commons, serves);
    berths.add(berth);
    return berth;
  }

  /** Any thread may call this, and the next two. */
  boolean isRetired() {
    return retired;
  }

  long countBerths(boolean serving) {
    return berths.stream().filter(berth -> berth.serves == serving && !berth.hasLeft()).count();
  }

  /** Waits for the thread of a loop that has ended. It has nothing left to do, so this is short. */
  void awaitExit() {
    Thread ending = thread;
    if (ending != null && threads.ended.isDone()) {
      try {
        ending.join(Duration.ofSeconds(1));
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
    }
  }

  boolean isConnectedTo(Worker other) {
    return berths.stream().anyMatch(own -> other.berths.stream().anyMatch(own::isConnectedTo));
  }

  /** The last berth ends with the loop, and any other once its last handler has returned. */
  synchronized void onLeft(Berth berth) {
    if (retired || berths.stream().allMatch(Berth::hasLeft)) {
      retired = true;
    } else {
      loop.driver()
          .execute(
              () -> {
                berths.remove(berth);
                berth.ended.complete(null);
              });
    }
  }

  /** Ends everything at once, for a loop that cannot go on. */
  void giveUp(RdmaException cause) {
    synchronized (this) {
      retired = true;
    }
    hold(1);
    devices.giveUp();
    berths.forEach(berth -> berth.giveUp(cause));
    hold(-1);
  }

  /** Whether every connection and control call has ended. */
  boolean isIdle() {
    return holds == 0;
  }

  void finish() {
    loop.finish();
    rooms.close();
    Teardown.close(manager);
    loop.driver().close();
  }

  void hold(int change) {
    holds += change;
    if (holds == 0 && retired) {
      devices.close();
      if (holds == 0) {
        loop.stop();
      }
    }
  }

  private boolean adoptCaller() {
    return threads.adoptCaller();
  }

  private static Thread requireThread(@Nullable Thread made) {
    if (made == null) {
      throw new RdmaException(
          RdmaException.Reason.LIMIT_REACHED,
          "The threadFactory refused a thread: allow it more, or lower loops");
    }
    return made;
  }
}

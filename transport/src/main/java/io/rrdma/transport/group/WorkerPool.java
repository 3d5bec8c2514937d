package io.rrdma.transport.group;

import io.rrdma.transport.LoopPool;
import io.rrdma.transport.Transport;
import io.rrdma.transport.config.TransportSettings;
import io.rrdma.transport.connection.Commons;
import io.rrdma.transport.quota.Heap;
import io.rrdma.transport.settings.Settings;
import io.rrdma.transport.tls.Tls;
import io.rrdma.verbs.engine.Engine;
import io.rrdma.verbs.report.ErrorLog;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ThreadFactory;
import org.jspecify.annotations.Nullable;

/** Places transports on a bounded number of loops, which it starts as they are needed. */
public final class WorkerPool implements LoopPool {
  /** So that the command rings take less than an eighth of the heap. */
  private static final long HEAP_PER_LOOP = 4 << 20;

  private final int mostLoops;
  private final ThreadFactory factory;
  private final List<Worker> workers = new ArrayList<>();

  public WorkerPool(int mostLoops, ThreadFactory factory) {
    if (mostLoops < 1) {
      throw new IllegalArgumentException("A pool needs at least one loop, not " + mostLoops);
    }
    this.mostLoops = Math.clamp(Heap.BYTES / HEAP_PER_LOOP, 1, mostLoops);
    this.factory = Objects.requireNonNull(factory, "threadFactory");
  }

  @Override
  public synchronized Transport open(int loops, int maxConnections, boolean serves) {
    if (loops < 1) {
      throw new IllegalArgumentException("A transport needs at least one loop, not " + loops);
    }
    Commons commons = Commons.of(settings(maxConnections));
    List<Berth> berths = new ArrayList<>();
    try {
      while (berths.size() < Math.min(loops, mostLoops)) {
        Berth berth = findBerth(commons, serves, berths);
        if (berth != null) {
          berths.add(berth);
        }
      }
    } catch (RuntimeException | Error e) {
      berths.forEach(berth -> berth.loop.execute(berth::shutDown));
      throw e;
    }
    return new LoopGroup(commons, Tls.NONE, berths, true);
  }

  /** Returns null if the chosen loop has just begun to end. */
  private @Nullable Berth findBerth(Commons commons, boolean serves, List<Berth> taken) {
    workers.removeIf(Worker::isRetired);
    if (workers.size() < mostLoops) {
      Worker fresh =
          new Worker(
              settings(TransportSettings.USUAL_CONNECTIONS),
              Engine::all,
              new ErrorLog(Transport.class));
      Berth berth = fresh.berth(commons, serves);
      fresh.start(factory);
      workers.add(fresh);
      return berth;
    }
    return workers.stream()
        .filter(worker -> taken.stream().noneMatch(berth -> berth.worker.equals(worker)))
        .min(
            Comparator.<Worker>comparingLong(worker -> worker.countBerths(!serves))
                .thenComparingLong(worker -> worker.countBerths(serves)))
        .orElseThrow()
        .berth(commons, serves);
  }

  private static TransportSettings settings(int maxConnections) {
    Settings values = new Settings("rrdma.transport.", TransportSettings.all());
    values.set(TransportSettings.MAX_CONNECTIONS, maxConnections);
    return new TransportSettings(values, false, false);
  }
}

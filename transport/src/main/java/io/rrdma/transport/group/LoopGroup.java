package io.rrdma.transport.group;

import io.rrdma.cm.Address;
import io.rrdma.transport.Connection;
import io.rrdma.transport.ConnectionHandler;
import io.rrdma.transport.Counter;
import io.rrdma.transport.Listener;
import io.rrdma.transport.Region;
import io.rrdma.transport.Transport;
import io.rrdma.transport.config.TransportSettings;
import io.rrdma.transport.connection.Causes;
import io.rrdma.transport.connection.Commons;
import io.rrdma.transport.loop.Loop;
import io.rrdma.transport.loop.ReadyTask;
import io.rrdma.transport.memory.Regions;
import io.rrdma.transport.poll.PollingLoop;
import io.rrdma.transport.poll.Watchdog;
import io.rrdma.transport.tls.Tls;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.engine.Engine;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A transport: its loops, and what they share. */
public final class LoopGroup implements Transport {
  private final List<Worker> workers;
  private final LoopThreads first;
  private final Regions regions;
  private final Commons commons;
  private final Tls tls;

  /** Completes if a loop cannot go on, which ends the others too. */
  private final CompletableFuture<RdmaException> failure = new CompletableFuture<>();

  private final AtomicInteger turn = new AtomicInteger();
  private final AtomicBoolean closed = new AtomicBoolean();
  private final CompletableFuture<Void> ended;
  private final List<Thread> threads;

  /** A task counts as work, so that a poll returns. */
  private final ReadyTask wakeUp = ReadyTask.of(() -> {});

  public LoopGroup(
      TransportSettings settings, Tls tls, ThreadFactory factory, Supplier<List<Engine>> engines) {
    this.tls = tls;
    commons = Commons.of(settings);
    regions = commons.regions();
    workers =
        Stream.generate(() -> new Worker(commons, engines, failure::complete))
            .limit(settings.loops)
            .toList();
    first = workers.getFirst().threads;
    var _ = failure.thenAccept(this::onLoopFailed);
    CompletableFuture<Void> loopsEnded =
        CompletableFuture.allOf(
                workers.stream().map(w -> w.threads.ended).toArray(CompletableFuture<?>[]::new))
            .thenRun(regions::closeAll);
    if (settings.polledByCaller) {
      threads = List.of();
      ended = loopsEnded;
    } else {
      threads = start(workers, factory);
      List<PollingLoop> loops = workers.stream().map(worker -> worker.loop).toList();
      ended = loopsEnded.thenRun(new Watchdog(loops, threads, settings.blockedLoopWarning)::close);
    }
  }

  @Override
  public Tls tls() {
    return tls;
  }

  @Override
  public Listener listen(
      String address,
      Tls security,
      ConnectionHandler handler,
      List<Transport> others,
      Supplier<@Nullable Loop> chooser) {
    Objects.requireNonNull(handler, "handler");
    Objects.requireNonNull(chooser, "chooser");
    Address parsed = Address.parse(address);
    requireOpen();
    Set<Worker> all = new LinkedHashSet<>(workers);
    for (Transport other : others) {
      ((LoopGroup) other).requireOpen();
      all.addAll(((LoopGroup) other).workers);
    }
    Acceptor acceptor = new Acceptor(next(), all, security.checkForServer(), handler, chooser);
    acceptor.listen(parsed);
    return acceptor;
  }

  @Override
  public Connection connect(String address, Tls security, ConnectionHandler handler) {
    Objects.requireNonNull(security, "tls");
    Objects.requireNonNull(handler, "handler");
    Address parsed = Address.parse(address);
    requireOpen();
    Connection connection = next().connect(parsed, security, handler);
    if (connection == null) {
      requireOpen();
      throw new RdmaException(
          RdmaException.Reason.LIMIT_REACHED,
          "The loop's command ring is full: try again, or raise commandSlots");
    }
    return connection;
  }

  @Override
  public int poll() {
    return first.poll(0);
  }

  @Override
  public int poll(Duration timeout) {
    return first.poll(TimeUnit.NANOSECONDS.convert(timeout));
  }

  @Override
  public Region allocate(long bytes) {
    requireOpen();
    return regions.allocate(bytes);
  }

  @Override
  public Region map(Path file) {
    requireOpen();
    return regions.map(file);
  }

  @Override
  public Region registerUnsafe(MemorySegment memory) {
    requireOpen();
    return regions.wrap(memory);
  }

  @Override
  public long count(Counter counter) {
    VarHandle.acquireFence();
    return switch (counter) {
      case REASSEMBLY_BYTES -> commons.arriving().used();
      case KEPT_BYTES -> commons.kept().used();
      case SHARED_BYTES -> commons.shared().used();
      default -> workers.stream().mapToLong(worker -> worker.count(counter)).sum();
    };
  }

  @Override
  public String dump() {
    VarHandle.acquireFence();
    StringBuilder out = new StringBuilder();
    for (int i = 0; i < workers.size(); i++) {
      workers.get(i).dump("loop " + i + ": ", out);
    }
    return out.toString();
  }

  @Override
  public void wakeup() {
    workers.getFirst().loop.schedule(wakeUp);
  }

  @Override
  public List<Loop> loops() {
    return workers.stream().<Loop>map(worker -> worker.loop).toList();
  }

  @Override
  public Loop nextLoop() {
    return next().loop;
  }

  @Override
  public void close() {
    first.checkCloser();
    if (closed.compareAndSet(false, true)) {
      workers.forEach(worker -> worker.loop.execute(worker::shutDown));
    }
    if (threads.isEmpty()) {
      first.awaitEnd();
    } else if (current() == null) {
      ended.join();
      threads.forEach(LoopGroup::awaitExit);
    }
  }

  /** Starts every loop, or leaves none behind. */
  private static List<Thread> start(List<Worker> workers, ThreadFactory factory) {
    ThreadFactory checked =
        task -> {
          Thread thread = factory.newThread(task);
          if (thread == null) {
            throw new RdmaException(
                RdmaException.Reason.LIMIT_REACHED,
                "The threadFactory refused a thread: allow it more, or lower loops");
          }
          return thread;
        };
    List<Thread> started = new ArrayList<>();
    try {
      workers.forEach(worker -> started.add(worker.threads.start(checked)));
      return started;
    } catch (RuntimeException | Error e) {
      workers.subList(0, started.size()).forEach(worker -> worker.loop.execute(worker::shutDown));
      workers.subList(started.size(), workers.size()).forEach(worker -> worker.threads.abandon());
      throw e;
    }
  }

  /** The thread has nothing left to do, so this is short. */
  private static void awaitExit(Thread thread) {
    try {
      thread.join(Duration.ofSeconds(1));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private @Nullable Worker current() {
    for (Worker worker : workers) {
      if (worker.loop.inLoop()) {
        return worker;
      }
    }
    return null;
  }

  private Worker next() {
    Worker own = current();
    return own != null ? own : workers.get(Math.floorMod(turn.getAndIncrement(), workers.size()));
  }

  private void onLoopFailed(RdmaException cause) {
    closed.set(true);
    workers.forEach(worker -> worker.loop.execute(() -> worker.loop.fail(cause)));
  }

  private void requireOpen() {
    if (closed.get()) {
      throw failure.getNow(Causes.transportClosed());
    }
  }
}

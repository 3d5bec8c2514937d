package io.rrdma.transport;

import io.rrdma.cm.Address;
import io.rrdma.transport.loop.Loop;
import io.rrdma.transport.loop.Watchdog;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.engine.Engine;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A transport: its loops, and what they share. */
final class LoopGroup implements Transport {
  private final List<Worker> workers;
  private final LoopThreads first;
  private final Regions regions;
  private final Shared shared;
  private final AtomicInteger turn = new AtomicInteger();
  private final AtomicBoolean closed = new AtomicBoolean();
  private final CompletableFuture<Void> ended;
  private final List<Thread> threads;

  LoopGroup(TransportSettings settings, ThreadFactory factory, Supplier<List<Engine>> engines) {
    regions = new Regions(settings.engineOptions);
    shared = new Shared(settings);
    ChoiceLog choices = new ChoiceLog();
    workers =
        Stream.generate(() -> new Worker(settings, regions, shared, choices, engines))
            .limit(settings.loops)
            .toList();
    first = workers.getFirst().threads;
    var _ = shared.failure.thenAccept(this::onLoopFailed);
    CompletableFuture<Void> loopsEnded =
        CompletableFuture.allOf(
                workers.stream().map(w -> w.threads.ended).toArray(CompletableFuture<?>[]::new))
            .thenRun(regions::closeAll);
    if (settings.threading == Threading.CALLER) {
      threads = List.of();
      ended = loopsEnded;
    } else {
      threads = start(workers, factory);
      List<Loop> loops = workers.stream().map(worker -> worker.loop).toList();
      ended = loopsEnded.thenRun(new Watchdog(loops, threads, settings.blockedLoopWarning)::close);
    }
  }

  @Override
  public Listener listen(String address, ConnectionHandler handler) {
    Objects.requireNonNull(handler, "handler");
    Address parsed = Address.parse(address);
    requireOpen();
    Acceptor acceptor = new Acceptor(workers, handler);
    acceptor.listen(next(), parsed);
    return acceptor;
  }

  @Override
  public Connection connect(String address, ConnectionHandler handler) {
    Objects.requireNonNull(handler, "handler");
    Address parsed = Address.parse(address);
    requireOpen();
    Worker worker = next();
    LoopConnection connection = new LoopConnection(worker, parsed, false, handler);
    if (!worker.loop.tryExecute(() -> connection.opening.connect(parsed))) {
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
    return counter == Counter.REASSEMBLY_BYTES
        ? shared.arriving.used()
        : workers.stream().mapToLong(worker -> worker.count(counter)).sum();
  }

  @Override
  public String dump() {
    VarHandle.acquireFence();
    StringBuilder out = new StringBuilder();
    for (int i = 0; i < workers.size(); i++) {
      String loop = "loop " + i + ": ";
      workers.get(i).connections.forEach(c -> out.append(loop).append(c).append('\n'));
    }
    return out.toString();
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
      throw shared.failure.getNow(Causes.transportClosed());
    }
  }
}

package io.rrdma.transport.group;

import io.rrdma.cm.Address;
import io.rrdma.transport.Connection;
import io.rrdma.transport.ConnectionHandler;
import io.rrdma.transport.ConnectionRequest;
import io.rrdma.transport.Counter;
import io.rrdma.transport.Listener;
import io.rrdma.transport.Region;
import io.rrdma.transport.RequestHandler;
import io.rrdma.transport.Transport;
import io.rrdma.transport.config.TransportSettings;
import io.rrdma.transport.connection.Causes;
import io.rrdma.transport.connection.Commons;
import io.rrdma.transport.connection.LoopConnection;
import io.rrdma.transport.loop.Loop;
import io.rrdma.transport.loop.ReadyTask;
import io.rrdma.transport.memory.Regions;
import io.rrdma.transport.tls.Tls;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.engine.Engine;
import io.rrdma.verbs.report.ErrorLog;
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
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A transport: its berth on each of its loops, and what those share. */
public final class LoopGroup implements Transport {
  private final List<Berth> berths;
  private final LoopThreads first;
  private final Regions regions;
  private final Commons commons;
  private final Tls tls;

  /** Whether its loops may outlive it. */
  private final boolean pooled;

  /** The transports that it has taken onto its loops, and that close with it. */
  private final Set<LoopGroup> guests = ConcurrentHashMap.newKeySet();

  /** Completes if a loop cannot go on, which ends the whole transport. */
  private final CompletableFuture<RdmaException> failure = new CompletableFuture<>();

  private final AtomicInteger turn = new AtomicInteger();
  private final AtomicBoolean closed = new AtomicBoolean();
  private final CompletableFuture<Void> ended;

  /** A task counts as work, so that a poll returns. */
  private final ReadyTask wakeUp = ReadyTask.of(() -> {});

  LoopGroup(Commons commons, Tls tls, List<Berth> berths, boolean pooled) {
    this.tls = tls;
    this.commons = commons;
    this.berths = List.copyOf(berths);
    this.pooled = pooled;
    regions = commons.regions();
    first = berths.getFirst().threads;
    var _ = failure.thenAccept(this::onLoopFailed);
    for (Berth berth : berths) {
      var _ = berth.failure.thenAccept(failure::complete);
    }
    ended =
        CompletableFuture.allOf(
                berths.stream().map(berth -> berth.ended).toArray(CompletableFuture<?>[]::new))
            .thenRun(regions::closeAll);
  }

  /** Starts a transport with loops of its own, or leaves none behind. */
  public static Transport start(
      TransportSettings settings, Tls tls, ThreadFactory factory, Supplier<List<Engine>> engines) {
    Commons commons = Commons.of(settings);
    List<Berth> berths = new ArrayList<>();
    try {
      while (berths.size() < settings.loops) {
        Worker worker = new Worker(settings, engines, new ErrorLog(Transport.class));
        berths.add(Objects.requireNonNull(worker.berth(commons, false)));
        if (!settings.polledByCaller) {
          worker.start(factory);
        }
      }
    } catch (RuntimeException | Error e) {
      berths.forEach(berth -> berth.loop.execute(berth::shutDown));
      throw e;
    }
    return new LoopGroup(commons, tls, berths, false);
  }

  /** Makes a transport with a berth on each loop of the hosts, or leaves none behind. */
  public static Transport guestOf(List<LoopGroup> hosts) {
    if (hosts.isEmpty()) {
      throw new IllegalArgumentException("onLoopsOf needs at least one transport");
    }
    Commons commons = Commons.of(hosts.getFirst().commons.settings());
    List<Worker> workers =
        hosts.stream().flatMap(host -> host.berths.stream()).map(own -> own.worker).toList();
    List<Berth> berths = new ArrayList<>();
    for (Worker worker : new LinkedHashSet<>(workers)) {
      Berth berth = worker.berth(commons, false);
      if (berth == null) {
        berths.forEach(taken -> taken.loop.execute(taken::shutDown));
        throw Causes.transportClosed();
      }
      berths.add(berth);
    }
    LoopGroup guest = new LoopGroup(commons, hosts.getFirst().tls, berths, true);
    hosts.forEach(host -> host.guests.add(guest));
    var _ = guest.ended.thenRun(() -> hosts.forEach(host -> host.guests.remove(guest)));
    if (hosts.stream().anyMatch(host -> host.closed.get())) {
      guest.beginClosing();
      throw Causes.transportClosed();
    }
    return guest;
  }

  @Override
  public Tls tls() {
    return tls;
  }

  @Override
  public Listener listen(String address, ConnectionHandler handler) {
    return listen(address, tls, handler);
  }

  @Override
  public Listener listen(String address, Tls security, ConnectionHandler handler) {
    return listen(address, security, handler, List.of(), () -> null);
  }

  @Override
  public Listener listen(
      String address,
      ConnectionHandler handler,
      List<Transport> others,
      Supplier<@Nullable Loop> chooser) {
    return listen(address, tls, handler, others, chooser);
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
    Set<Berth> all = new LinkedHashSet<>(berths);
    for (Transport other : others) {
      ((LoopGroup) other).requireOpen();
      all.addAll(((LoopGroup) other).berths);
    }
    var direct = new Acceptor.Direct(handler);
    return bind(new Acceptor(next(), all, security.checkForServer(), direct, chooser), parsed);
  }

  @Override
  public Listener listenForRequests(String address, RequestHandler handler) {
    RequestDesk desk = new RequestDesk(Objects.requireNonNull(handler, "handler"));
    Address parsed = Address.parse(address);
    requireOpen();
    Berth one = next();
    return bind(new Acceptor(one, Set.of(one), tls.checkForServer(), desk, () -> one.loop), parsed);
  }

  @Override
  public Connection accept(ConnectionRequest request, ConnectionHandler handler) {
    Objects.requireNonNull(handler, "handler");
    requireOpen();
    return RequestDesk.accept(request, next(), handler);
  }

  private Listener bind(Acceptor acceptor, Address address) {
    acceptor.listen(address);
    if (pooled && closed.get()) {
      acceptor.close(); // The loop lives on, and the close may have come before the bind.
      requireOpen();
    }
    return acceptor;
  }

  @Override
  public Connection connect(String address, ConnectionHandler handler) {
    return connect(address, tls, handler);
  }

  @Override
  public Connection connect(String address, Tls security, ConnectionHandler handler) {
    Objects.requireNonNull(security, "tls");
    Objects.requireNonNull(handler, "handler");
    Address parsed = Address.parse(address);
    requireOpen();
    Connection connection = LoopConnection.connect(next().home, security, handler, parsed);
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
  public int poll(long timeout, TimeUnit unit) {
    return first.poll(unit.toNanos(timeout));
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
  public Region map(Path file, long offset, long length) {
    requireOpen();
    return regions.map(file, offset, length, true);
  }

  @Override
  public Region mapReadOnly(Path file, long offset, long length) {
    requireOpen();
    return regions.map(file, offset, length, false);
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
      default -> berths.stream().mapToLong(berth -> berth.count(counter)).sum();
    };
  }

  @Override
  public String dump() {
    VarHandle.acquireFence();
    StringBuilder out = new StringBuilder();
    for (int i = 0; i < berths.size(); i++) {
      berths.get(i).dump("loop " + i + ": ", out);
    }
    return out.toString();
  }

  @Override
  public void wakeup() {
    berths.getFirst().loop.schedule(wakeUp);
  }

  @Override
  public List<Loop> loops() {
    return berths.stream().<Loop>map(berth -> berth.loop).toList();
  }

  @Override
  public Loop nextLoop() {
    return next().loop;
  }

  @Override
  public void close() {
    if (!pooled) {
      first.checkCloser();
    }
    beginClosing();
    boolean polledByCaller = berths.stream().anyMatch(berth -> berth.threads.isPolledByCaller());
    if (polledByCaller && !pooled) {
      first.awaitEnd();
    } else if (!polledByCaller && current() == null) {
      ended.join();
      berths.forEach(berth -> berth.worker.awaitExit());
    }
  }

  private void beginClosing() {
    if (closed.compareAndSet(false, true)) {
      guests.forEach(LoopGroup::beginClosing);
      berths.forEach(berth -> berth.loop.execute(berth::shutDown));
    }
  }

  private @Nullable Berth current() {
    for (Berth berth : berths) {
      if (berth.loop.inLoop()) {
        return berth;
      }
    }
    return null;
  }

  private Berth next() {
    Berth own = current();
    return own != null ? own : berths.get(Math.floorMod(turn.getAndIncrement(), berths.size()));
  }

  private void onLoopFailed(RdmaException cause) {
    closed.set(true);
    for (Berth berth : berths) {
      berth.loop.execute(pooled ? () -> berth.giveUp(cause) : () -> berth.loop.fail(cause));
    }
  }

  private void requireOpen() {
    if (closed.get()) {
      throw failure.getNow(Causes.transportClosed());
    }
  }
}

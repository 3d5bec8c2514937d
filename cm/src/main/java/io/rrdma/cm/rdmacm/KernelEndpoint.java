package io.rrdma.cm.rdmacm;

import static java.util.Objects.requireNonNull;

import io.rrdma.verbs.Device;
import io.rrdma.verbs.PortAttributes.LinkLayer;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.driver.BlockingCalls;
import io.rrdma.verbs.driver.SerialCalls;
import io.rrdma.verbs.engine.Connector;
import io.rrdma.verbs.engine.Endpoint;
import io.rrdma.verbs.engine.Handshake;
import io.rrdma.verbs.engine.Location;
import io.rrdma.verbs.engine.Traffic;
import io.rrdma.verbs.ffi.Errno;
import io.rrdma.verbs.ibv.ManagedQueuePair;
import io.rrdma.verbs.report.ErrorLog;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Turns one id's events into an endpoint's. It belongs to the driver's thread, and the id's calls
 * run off it.
 */
final class KernelEndpoint implements Endpoint, KernelId.Owner {
  /** The last step that was taken, on which the meaning of an event depends. */
  private enum Phase {
    NEW,
    CONNECTING,
    ACCEPTING,
    ESTABLISHED
  }

  /** A listener's share, which can make a request its own. */
  interface Heir {
    /** If it cannot, any thread runs {@code orElse}. */
    void take(KernelId request, Handshake handshake, Runnable orElse);
  }

  static final ErrorLog ERRORS = new ErrorLog(KernelEndpoint.class);

  private final InetSocketAddress remote;
  private final PathFinder paths;
  private final SerialCalls calls;
  private final Consumer<KernelEndpoint> onFreed;
  private Phase phase = Phase.NEW;
  private Traffic traffic = Traffic.DEFAULTS;
  private boolean ended;
  private boolean closed;
  private @Nullable Events events;
  private Handshake offered = new Handshake(new byte[0], 0, 0, 0, 0);
  private volatile @Nullable KernelId id;
  private volatile @Nullable Farewell farewell;
  private volatile PathFinder.@Nullable Path path;
  private volatile @Nullable ManagedQueuePair queuePair;

  KernelEndpoint(
      InetSocketAddress remote,
      PathFinder paths,
      Executor driver,
      Consumer<KernelEndpoint> onFreed) {

    this.remote = remote;
    this.paths = paths;
    this.onFreed = onFreed;
    calls = new SerialCalls(driver, _ -> {});
  }

  void resolve(@Nullable InetAddress source, Traffic traffic) {
    this.traffic = traffic;
    call(
        () -> {
          own(paths.newId());
          id().setTypeOfService(traffic.typeOfService());
          paths.resolveAddress(id(), source, remote);
        });
  }

  /** Opens a request's device, and then lets the listener hand the endpoint out. */
  void admit(KernelId request, boolean onlyFromThisHost, Traffic traffic, Runnable handOut) {
    own(request);
    this.traffic = traffic;
    call(
        () -> {
          path = paths.pathOf(id());
          PathFinder.setAckTimeout(id(), traffic);
          if (onlyFromThisHost) {
            LoopbackRules.requireLocalPeer(id(), device());
          }
        },
        handOut);
  }

  /**
   * Ends it as its connector closes. If it was closed before, its last rejection still goes out.
   */
  void abandon() {
    ended = true;
    awaitDisconnect();
    if (closed) {
      calls.await();
    }
  }

  @Override
  public void observe(Events events) {
    this.events = events;
  }

  @Override
  public Device device() {
    return requireNonNull(path).device();
  }

  @Override
  public int port() {
    return requireNonNull(path).port();
  }

  @Override
  public boolean controlCallsBlock() {
    return true;
  }

  @Override
  public Location local() {
    return new Location.Socket(requireNonNull(path).local());
  }

  @Override
  public Location remote() {
    return new Location.Socket(remote);
  }

  @Override
  public QueuePair createQueuePair(ProtectionDomain domain, QueuePairConfig config) {
    ManagedQueuePair created =
        new ManagedQueuePair(requireNonNull(path).device(), domain, config, id());
    created.beforeEnd(
        () -> {
          id().interrupt();
          awaitDisconnect();
        });
    queuePair = created;
    return created.queuePair();
  }

  @Override
  public void connect(Handshake handshake) {
    phase = Phase.CONNECTING;
    offered = handshake;
    QueuePair own = managed().queuePair();
    Runnable connect =
        () -> id().connect(handshake, own).check(errno -> CmFailures.cannotConnect(remote, errno));
    // siw waits in the call for TCP to connect, which would starve the shared pool.
    call(isIwarp() ? BlockingCalls.alone("rrdma-connect") : BlockingCalls.POOL, connect, () -> {});
  }

  @Override
  public void accept(Handshake handshake) {
    phase = Phase.ACCEPTING;
    offered = handshake;
    call(
        () -> {
          managed().activate(handshake, trafficClass());
          id().accept(handshake, managed().queuePair()).check(CmFailures::peerLeft);
        });
  }

  @Override
  public void reject(byte[] privateData) {
    ended = true;
    call(() -> id().reject(privateData));
  }

  @Override
  public void passTo(Connector.Binding share, Handshake request) {
    closed = true;
    ended = true;
    onFreed.accept(this);
    ((Heir) share).take(id(), request, id()::discard);
  }

  @Override
  public void disconnect() {
    Farewell last = new Farewell(id(), managed());
    if (phase == Phase.ESTABLISHED) {
      farewell = last; // Any earlier, it could overtake the accept.
    }
    call(last);
  }

  @Override
  public void afterDisconnect(Runnable then) {
    calls.submit(SerialCalls.HERE, () -> {}, _ -> then.run());
  }

  @Override
  public void awaitDisconnect() {
    Farewell pending = farewell;
    if (pending != null) {
      pending.run();
    }
  }

  @Override
  public void close() {
    if (!closed) {
      closed = true;
      ended = true;
      calls.submit(BlockingCalls.POOL, this::free, _ -> onFreed.accept(this));
      if (phase == Phase.CONNECTING) {
        BlockingCalls.POOL.execute(id()::interrupt); // It waits for the call to end.
      }
    }
  }

  @Override
  public void onEvent(ChannelEvent event) {
    if (ended) {
      return;
    }
    int errno = Math.abs(event.status());
    switch (event.type()) {
      case ADDR_RESOLVED -> call(this::resolveRoute);
      case ROUTE_RESOLVED -> requireNonNull(events).onResolved();
      // Explaining opens the devices.
      case ADDR_ERROR, ROUTE_ERROR -> call(() -> raise(CmFailures.cannotResolve(remote, errno)));
      case CONNECT_RESPONSE -> call(this::confirm, () -> establish(event.handshake()));
      case ESTABLISHED -> onEstablished(event.handshake());
      case REJECTED -> onRejected(event);
      case UNREACHABLE, CONNECT_ERROR -> call(() -> raise(CmFailures.cannotConnect(remote, errno)));
      // Behind any call under way, which may yet report the connection as established.
      case DISCONNECTED -> call(() -> {}, this::onDisconnected);
      case DEVICE_REMOVAL -> fail(CmFailures.removed());
      default -> {}
    }
  }

  private void own(KernelId made) {
    id = made;
    made.owner = this;
  }

  private void free() {
    KernelId known = id;
    if (known != null) {
      known.close();
    }
  }

  private void call(Runnable call) {
    call(call, () -> {});
  }

  private void call(Runnable call, Runnable onSuccess) {
    call(BlockingCalls.POOL, call, onSuccess);
  }

  private void call(Executor where, Runnable call, Runnable onSuccess) {
    calls.submit(
        where,
        call,
        failure -> {
          if (failure != null) {
            fail(failure);
          } else if (!ended) {
            onSuccess.run();
          }
        });
  }

  private void resolveRoute() {
    PathFinder.Path found = paths.pathOf(id());
    path = found;
    paths.resolveRoute(id(), found, remote, traffic);
  }

  private void confirm() {
    managed().activate();
    id().establish().check(CmFailures::peerLeft);
  }

  private void onEstablished(Handshake reported) {
    if (phase == Phase.ACCEPTING) {
      establish(offered.withPrivateData(new byte[0]));
    } else {
      // Only iWARP gets here, where the kernel moved the queue pair and swaps the two depths.
      Handshake agreed = offered.within(reported.responderResources(), reported.initiatorDepth());
      call(managed()::activated, () -> establish(agreed.withPrivateData(reported.privateData())));
    }
  }

  private void establish(Handshake handshake) {
    phase = Phase.ESTABLISHED;
    requireNonNull(events).onEstablished(handshake);
  }

  private void onRejected(ChannelEvent event) {
    RdmaException failure =
        phase == Phase.CONNECTING
            ? Rejections.failureIn(event, device().attributes(), remote)
            : CmFailures.peerLeft(Errno.ECONNRESET);
    if (failure != null) {
      fail(failure);
    } else {
      ended = true;
      requireNonNull(events).onRejected(event.handshake().privateData());
    }
  }

  private void onDisconnected() {
    if (phase == Phase.ESTABLISHED) {
      ended = true;
      requireNonNull(events).onDisconnected(null);
    } else {
      fail(CmFailures.peerLeft(Errno.ECONNRESET));
    }
  }

  private void fail(RdmaException cause) {
    if (ended) {
      return;
    }
    ended = true;
    if (events == null) {
      ERRORS.report("Turned a connection away", String.valueOf(cause.getMessage()));
      close();
    } else if (phase == Phase.ESTABLISHED) {
      events.onDisconnected(cause);
    } else {
      events.onFailed(cause);
    }
  }

  /** The kernel answers a RoCE request in the request's own class, whatever the listener set. */
  private int trafficClass() {
    int asked = traffic.typeOfService();
    return asked != 0 && device().port(port()).linkLayer() == LinkLayer.ETHERNET ? asked : 0;
  }

  private boolean isIwarp() {
    return device().attributes().iwarp();
  }

  private KernelId id() {
    return requireNonNull(id);
  }

  private ManagedQueuePair managed() {
    return requireNonNull(queuePair);
  }

  private static void raise(RdmaException failure) {
    throw failure;
  }
}

package io.rrdma.cm.rdmacm;

import static java.util.Objects.requireNonNull;

import io.rrdma.verbs.Device;
import io.rrdma.verbs.PortAttributes;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.driver.BlockingCalls;
import io.rrdma.verbs.driver.SerialCalls;
import io.rrdma.verbs.engine.Endpoint;
import io.rrdma.verbs.engine.Handshake;
import io.rrdma.verbs.engine.Location;
import io.rrdma.verbs.ffi.Errno;
import io.rrdma.verbs.ibv.IbvDevice;
import io.rrdma.verbs.ibv.ManagedQueuePair;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One connection's id. Its phase belongs to the driver's thread, and its calls run off it. */
final class RdmaEndpoint implements Endpoint, KernelId.Owner {
  private enum Phase {
    RESOLVING,
    CONNECTING,
    REQUESTED,
    ACCEPTING,
    ESTABLISHED,
    ENDED,
    CLOSED
  }

  private record Path(IbvDevice device, int port, InetSocketAddress local) {}

  private final RdmaConnector connector;
  private final KernelId id;
  private final InetSocketAddress remote;
  private final SerialCalls calls;
  private Phase phase = Phase.RESOLVING;
  private @Nullable Events events;
  private Handshake offered = new Handshake(new byte[0], 0, 0, 0, 0);
  private boolean disconnected;
  private volatile @Nullable Path path;
  private volatile @Nullable ManagedQueuePair queuePair;

  RdmaEndpoint(RdmaConnector connector, KernelId id, InetSocketAddress remote) {
    this.connector = connector;
    this.id = id;
    this.remote = remote;
    calls = new SerialCalls(connector.driver, _ -> {});
    id.owner = this;
  }

  void resolve(@Nullable InetAddress source, int typeOfService) {
    call(
        () -> {
          if (typeOfService != 0) {
            id.setTypeOfService(typeOfService).check("set the type of service");
          }
          boolean anySource = source == null || source.isLoopbackAddress();
          InetAddress host = remote.getAddress();
          id.resolveAddress(
                  anySource ? null : new InetSocketAddress(source, 0),
                  host.isLoopbackAddress() || host.isAnyLocalAddress()
                      ? Loopback.destination(remote, connector)
                      : remote)
              .check(errno -> Failures.cannotResolve(remote, errno));
        });
  }

  /** Opens a request's device, and then lets the listener hand the endpoint out. */
  void admit(boolean onlyFromThisHost, Runnable handOut) {
    phase = Phase.REQUESTED;
    call(
        () -> {
          findPath();
          if (onlyFromThisHost) {
            Loopback.requireLocalPeer(id, device());
          }
        },
        () -> {
          if (isLive()) {
            handOut.run();
          }
        });
  }

  @Override
  public void observe(Events events) {
    this.events = events;
  }

  @Override
  public Device device() {
    return requireNonNull(path).device;
  }

  @Override
  public int port() {
    return requireNonNull(path).port;
  }

  @Override
  public boolean controlCallsBlock() {
    return true;
  }

  @Override
  public Location local() {
    return new Location.Socket(requireNonNull(path).local);
  }

  @Override
  public Location remote() {
    return new Location.Socket(remote);
  }

  @Override
  public QueuePair createQueuePair(ProtectionDomain domain, QueuePairConfig config) {
    ManagedQueuePair created =
        new ManagedQueuePair(
            requireNonNull(path).device, domain, config, id::fillQueuePairAttributes);
    created.beforeClose(id::interrupt);
    queuePair = created;
    return created.queuePair();
  }

  @Override
  public void connect(Handshake handshake) {
    phase = Phase.CONNECTING;
    offered = handshake;
    int number = managed().queuePair().number();
    Runnable connect =
        () -> id.connect(handshake, number).check(errno -> Failures.cannotConnect(remote, errno));
    if (isIwarp()) {
      call(
          BlockingCalls.alone("rrdma-connect"),
          connect,
          () -> {}); // siw waits in the call for TCP to connect.
    } else {
      call(connect);
    }
  }

  @Override
  public void accept(Handshake handshake) {
    phase = Phase.ACCEPTING;
    offered = handshake;
    call(
        () -> {
          managed().activate(handshake.initiatorDepth(), handshake.responderResources());
          id.accept(handshake, managed().queuePair().number()).check(Failures::peerLeft);
        });
  }

  @Override
  public void reject(byte[] privateData) {
    phase = Phase.ENDED;
    call(() -> id.reject(privateData));
  }

  @Override
  public void disconnect() {
    if (disconnected) {
      return;
    }
    disconnected = true;
    Runnable disconnect =
        () -> {
          id.disconnect(); // First, so that an iWARP device closes TCP and does not reset it.
          managed().flush();
        };
    if (phase == Phase.ESTABLISHED) {
      // Neither call waits for the peer, and whoever hears of the end must find the queue flushed.
      disconnect.run();
    } else {
      call(disconnect);
    }
  }

  @Override
  public void close() {
    if (phase != Phase.CLOSED) {
      phase = Phase.CLOSED;
      id.interrupt();
      connector.ending.add(calls);
      call(id::close, () -> connector.ending.remove(calls));
    }
  }

  @Override
  public void onEvent(ChannelEvent event) {
    if (!isLive()) {
      return;
    }
    int errno = Math.abs(event.status());
    switch (event.type()) {
      case ADDR_RESOLVED -> call(this::resolveRoute);
      case ROUTE_RESOLVED -> tell(Events::onResolved);
      // Explaining opens the devices.
      case ADDR_ERROR, ROUTE_ERROR -> call(() -> raise(Failures.cannotResolve(remote, errno)));
      case CONNECT_RESPONSE -> call(this::confirm, () -> establish(event.handshake()));
      case ESTABLISHED -> onEstablished(event.handshake().privateData(), event.handshake());
      case REJECTED -> onRejected(event);
      case UNREACHABLE, CONNECT_ERROR -> call(() -> raise(Failures.cannotConnect(remote, errno)));
      // Behind any call under way, which may yet report the connection as established.
      case DISCONNECTED -> call(() -> {}, () -> end(null));
      case DEVICE_REMOVAL -> fail(Failures.removed());
      default -> {}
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
          if (failure == null) {
            onSuccess.run();
          } else {
            fail(failure);
          }
        });
  }

  private void resolveRoute() {
    findPath();
    PortAttributes port = device().port(port());
    if (port.state() != PortAttributes.State.ACTIVE) {
      throw Failures.portDown(device(), port);
    }
    id.resolveRoute().check(errno -> Failures.cannotResolve(remote, errno));
  }

  private void findPath() {
    path = new Path(connector.devices.of(id), id.port(), id.local());
  }

  private void confirm() {
    managed().activate();
    id.establish().check(Failures::peerLeft);
  }

  private void onEstablished(byte[] privateData, Handshake reported) {
    if (phase == Phase.ACCEPTING) {
      establish(withDepths(new byte[0], offered.initiatorDepth(), offered.responderResources()));
      return;
    }
    // Only iWARP gets here, where the kernel moved the queue pair and swaps the two depths.
    call(
        () -> managed().activated(),
        () ->
            establish(
                withDepths(
                    privateData,
                    Math.min(offered.initiatorDepth(), reported.responderResources()),
                    Math.min(offered.responderResources(), reported.initiatorDepth()))));
  }

  private Handshake withDepths(byte[] privateData, int initiator, int responder) {
    return new Handshake(
        privateData, initiator, responder, offered.retries(), offered.rnrRetries());
  }

  private void establish(Handshake handshake) {
    if (isLive()) {
      phase = Phase.ESTABLISHED;
      tell(listener -> listener.onEstablished(handshake));
    }
  }

  private void onRejected(ChannelEvent event) {
    byte[] data = event.handshake().privateData();
    int status = event.status();
    if (phase != Phase.CONNECTING) {
      fail(Failures.peerLeft(Errno.ECONNRESET));
    } else if (isIwarp()
        ? status != -Errno.ECONNREFUSED || data.length > 0
        : status == Failures.REJECTED_BY_CONSUMER) {
      phase = Phase.ENDED;
      tell(listener -> listener.onRejected(data));
    } else if (isIwarp() || status == Failures.REJECTED_NO_LISTENER) {
      fail(Failures.noListener(remote));
    } else {
      fail(Failures.refusedByFabric(remote, status));
    }
  }

  private void fail(RdmaException cause) {
    if (events == null && isLive()) {
      connector.errors.report("Turned a connection away", String.valueOf(cause.getMessage()));
      close();
    } else if (phase == Phase.ESTABLISHED) {
      end(cause);
    } else if (isLive()) {
      phase = Phase.ENDED;
      tell(listener -> listener.onFailed(cause));
    }
  }

  private void end(@Nullable RdmaException cause) {
    if (phase != Phase.ESTABLISHED) {
      fail(Failures.peerLeft(Errno.ECONNRESET));
    } else if (isLive()) {
      tell(listener -> listener.onDisconnected(cause));
      if (phase == Phase.ESTABLISHED) {
        phase = Phase.ENDED;
      }
    }
  }

  private void tell(Consumer<Events> event) {
    if (events != null) {
      event.accept(events);
    }
  }

  private boolean isLive() {
    return phase != Phase.ENDED && phase != Phase.CLOSED && !connector.isClosed();
  }

  private boolean isIwarp() {
    return device().attributes().iwarp();
  }

  private ManagedQueuePair managed() {
    return requireNonNull(queuePair);
  }

  private static void raise(RdmaException failure) {
    throw failure;
  }
}

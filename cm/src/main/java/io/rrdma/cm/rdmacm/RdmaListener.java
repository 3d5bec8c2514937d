package io.rrdma.cm.rdmacm;

import io.rrdma.verbs.DeviceAttributes;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.engine.Connector;
import io.rrdma.verbs.engine.Handshake;
import io.rrdma.verbs.engine.Location;
import io.rrdma.verbs.engine.Shares;
import io.rrdma.verbs.engine.Traffic;
import io.rrdma.verbs.report.ErrorLog;
import java.net.InetSocketAddress;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A listening id, which deals its requests to the connectors that share it. */
final class RdmaListener implements KernelId.Owner {
  /** A connector, as a listener's thread sees it. */
  interface Taker {
    boolean isClosed();

    /**
     * Makes a request its own, and on its own thread an endpoint. If it cannot, any thread runs
     * {@code orElse}.
     */
    void take(
        KernelId request,
        EventChannel from,
        BiConsumer<KernelEndpoint, KernelId> then,
        Runnable orElse);
  }

  /** The kernel picks a free RDMA port, which on an iWARP device may still be taken in TCP. */
  private static final int TRIES_FOR_ANY_PORT = 8;

  private static final ErrorLog ERRORS = new ErrorLog(RdmaListener.class);

  /** The share of the connector that listens. Closing it closes the listener. */
  final Portion first;

  private final EventChannel channel;
  private final Traffic traffic;
  private final KernelId id;
  private final InetSocketAddress address;
  private final Shares<Portion> shares = new Shares<>();

  RdmaListener(
      EventChannel channel,
      InetSocketAddress asked,
      Traffic traffic,
      Taker taker,
      Consumer<Connector.Request> requests) {
    this.channel = channel;
    this.traffic = traffic;
    id = listen(asked, asked.getPort() == 0 ? TRIES_FOR_ANY_PORT : 1);
    address = new InetSocketAddress(asked.getAddress(), id.local().getPort());
    first = new Portion(taker, requests);
    id.owner = this;
  }

  @Override
  public void onRequest(KernelId request, Handshake handshake) {
    if (!first.isOpen()) {
      request.discard();
      return;
    }
    Portion share = shares.next();
    for (; !share.isOpen(); share = shares.next()) {
      shares.remove(share); // Its connector has closed.
    }
    // If the joiner closes meanwhile, the request is still ours.
    share.take(request, handshake, () -> first.take(request, handshake, request::discard));
  }

  @Override
  public void onEvent(ChannelEvent event) {
    if (event.type() == ChannelEvent.Type.DEVICE_REMOVAL && first.isOpen()) {
      String name = SocketAddresses.text(address);
      ERRORS.report("A listener lost its device", name);
      first.close();
      first.observer.accept(
          new RdmaException(
              RdmaException.Reason.DEVICE_FAILED,
              "The device of " + name + " was removed: listen again once it is back"));
    }
  }

  private KernelId listen(InetSocketAddress asked, int tries) {
    IntFunction<RdmaException> failure = errno -> CmFailures.cannotListen(asked, errno);
    KernelId id = channel.newId();
    try {
      id.bind(asked.getAddress().isLoopbackAddress() ? LoopbackRules.listenAddress(asked) : asked)
          .check(failure);
      id.setTypeOfService(traffic.typeOfService()); // Only iWARP drivers read a listener's.
      id.listen().check(failure);
      return id;
    } catch (RdmaException e) {
      id.close();
      if (tries > 1 && e.reason() == RdmaException.Reason.ADDRESS_IN_USE) {
        return listen(asked, tries - 1);
      }
      throw e;
    }
  }

  /** Some iWARP drivers leave out how many reads the peer issues. Serving more does no harm. */
  private static Handshake completed(Handshake request, DeviceAttributes device) {
    return device.iwarp() && request.responderResources() == 0
        ? request.withDepths(
            request.initiatorDepth(), Math.min(255, device.maxResponderResources()))
        : request;
  }

  /** One connector's share of the requests. It belongs to that connector's thread. */
  final class Portion implements Connector.Binding, KernelEndpoint.Heir {
    private final Taker taker;
    private final Consumer<Connector.Request> requests;
    private Consumer<RdmaException> observer = _ -> {};
    private volatile boolean closed;

    private Portion(Taker taker, Consumer<Connector.Request> requests) {
      this.taker = taker;
      this.requests = requests;
      shares.add(this);
    }

    /** Adds another share of the same listener, from the joiner's thread. */
    Portion join(Taker joiner, Consumer<Connector.Request> itsRequests) {
      return new Portion(joiner, itsRequests);
    }

    @Override
    public void dealBy(Supplier<Connector.@Nullable Binding> chooser) {
      shares.dealBy(chooser);
    }

    @Override
    public Location location() {
      return new Location.Socket(address);
    }

    @Override
    public void onFailure(Consumer<RdmaException> observer) {
      this.observer = observer;
    }

    @Override
    public void close() {
      closed = true;
      shares.remove(this);
      if (equals(first)) {
        id.close();
      }
    }

    private boolean isOpen() {
      return !closed && !taker.isClosed();
    }

    @Override
    public void take(KernelId request, Handshake handshake, Runnable orElse) {
      boolean local = address.getAddress().isLoopbackAddress();
      taker.take(
          request,
          channel,
          (endpoint, own) ->
              endpoint.admit(own, local, traffic, () -> handOut(endpoint, handshake)),
          orElse);
    }

    private void handOut(KernelEndpoint endpoint, Handshake handshake) {
      if (closed) {
        endpoint.close();
      } else {
        requests.accept(
            new Connector.Request(endpoint, completed(handshake, endpoint.device().attributes())));
      }
    }
  }
}

package io.rrdma.cm.rdmacm;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.engine.Connector;
import io.rrdma.verbs.engine.Handshake;
import io.rrdma.verbs.engine.Shares;
import java.net.InetSocketAddress;
import java.util.function.Consumer;
import java.util.function.IntFunction;

/** A listening id, which deals its requests to its shares in turn. */
final class RdmaListener implements KernelId.Owner {
  /** The kernel picks a free RDMA port, which on an iWARP device may still be taken in TCP. */
  private static final int TRIES_FOR_ANY_PORT = 8;

  final InetSocketAddress address;

  /** The share of the connector that listens. Closing it closes the listener. */
  final Share first;

  private final KernelId id;
  final Shares<Share> shares = new Shares<>();

  RdmaListener(
      RdmaConnector connector, InetSocketAddress asked, Consumer<Connector.Request> requests) {
    id = listen(connector.channel, asked, asked.getPort() == 0 ? TRIES_FOR_ANY_PORT : 1);
    address = new InetSocketAddress(asked.getAddress(), id.local().getPort());
    first = join(connector, requests);
    id.owner = this;
  }

  /** From the joiner's thread. */
  Share join(RdmaConnector connector, Consumer<Connector.Request> requests) {
    Share share = new Share(this, connector, requests);
    shares.add(share);
    return share;
  }

  void leave(Share share) {
    shares.remove(share);
    if (share.equals(first)) {
      id.close();
    }
  }

  @Override
  public void onRequest(KernelId request, Handshake handshake) {

    if (!first.isOpen()) {
      request.close();
      return;
    }
    Share next = shares.next();
    for (; !next.isOpen(); next = shares.next()) {
      shares.remove(next); // Its connector has closed.
    }
    Share share = next;
    if (!share.connector.equals(first.connector)) {
      try {
        KernelId moved = share.connector.channel.takeOver(request);
        share.connector.driver.execute(() -> share.admit(moved, handshake));
        return;
      } catch (RdmaException e) {
        // The joiner has just closed, and the request is still ours.
      }
    }
    (share.connector.equals(first.connector) ? share : first).admit(request, handshake);
  }

  @Override
  public void onEvent(ChannelEvent event) {
    if (event.type() == ChannelEvent.Type.DEVICE_REMOVAL && first.isOpen()) {
      first.connector.errors.report("A listener lost its device", SocketAddresses.text(address));
      first.fail(
          new RdmaException(
              RdmaException.Reason.DEVICE_FAILED,
              "The device of %s was removed: listen again once it is back"
                  .formatted(SocketAddresses.text(address))));
    }
  }

  private static KernelId listen(EventChannel channel, InetSocketAddress asked, int tries) {
    IntFunction<RdmaException> failure = errno -> Failures.cannotListen(asked, errno);
    KernelId id = channel.newId();
    try {
      id.bind(asked.getAddress().isLoopbackAddress() ? Loopback.listenAddress(asked) : asked)
          .check(failure);
      id.listen().check(failure);
      return id;
    } catch (RdmaException e) {
      id.close();
      if (tries > 1 && e.reason() == RdmaException.Reason.ADDRESS_IN_USE) {
        return listen(channel, asked, tries - 1);
      }
      throw e;
    }
  }
}

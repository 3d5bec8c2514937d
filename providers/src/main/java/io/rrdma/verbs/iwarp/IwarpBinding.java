package io.rrdma.verbs.iwarp;

import io.rrdma.verbs.engine.Connector;
import io.rrdma.verbs.engine.Location;
import io.rrdma.verbs.iwarp.wire.MpaFrame;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One connector's share of the requests that come to an address. */
final class IwarpBinding implements Connector.Binding, Host.Resource {
  final MpaAcceptor acceptor;

  private final Host host;
  private final boolean ownsAcceptor;
  private final Consumer<Connector.Request> requests;
  private boolean closed;

  IwarpBinding(
      Host host, MpaAcceptor acceptor, boolean ownsAcceptor, Consumer<Connector.Request> requests) {
    this.host = host;
    this.acceptor = acceptor;
    this.ownsAcceptor = ownsAcceptor;
    this.requests = requests;
    host.resources.add(this);
    acceptor.shares.add(this);
  }

  /** From the acceptor's thread. */
  void offer(Tcp tcp, MpaFrame request) {
    boolean moves = !host.driver.inThread();
    if (moves) {
      tcp.leave();
    } else {
      tcp.watch(0);
    }
    host.driver.execute(
        () -> {
          if (closed) {
            tcp.close();
            return;
          }
          Tcp own = moves ? new Tcp(host.driver, tcp.channel, tcp.remote) : tcp;
          requests.accept(
              new Connector.Request(new Responder(host, own, request), Terms.asked(request)));
        });
  }

  @Override
  public void dealBy(Supplier<Connector.@Nullable Binding> chooser) {
    acceptor.shares.dealBy(chooser);
  }

  @Override
  public Location location() {
    return new Location.Socket(acceptor.address);
  }

  @Override
  public void close() {
    if (!closed) {
      closed = true;
      host.resources.remove(this);
      acceptor.shares.remove(this);
      if (ownsAcceptor) {
        acceptor.close();
      }
    }
  }
}

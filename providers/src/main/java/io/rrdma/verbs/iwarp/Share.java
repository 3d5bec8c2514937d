package io.rrdma.verbs.iwarp;

import io.rrdma.verbs.engine.Connector;
import io.rrdma.verbs.engine.Location;
import io.rrdma.verbs.iwarp.wire.MpaFrame;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One connector's share of the requests that come to an address. */
final class Share implements Connector.Binding, Host.Resource {
  final Acceptor acceptor;

  private final Host host;
  private final boolean ownsAcceptor;
  private final Consumer<Connector.Request> requests;
  private boolean closed;

  Share(Host host, Acceptor acceptor, boolean ownsAcceptor, Consumer<Connector.Request> requests) {
    this.host = host;
    this.acceptor = acceptor;
    this.ownsAcceptor = ownsAcceptor;
    this.requests = requests;
    host.resources.add(this);
    acceptor.shares.add(this);
  }

  /** From the acceptor's thread. */
  void offer(Tcp tcp, MpaFrame request) {
    if (host.driver.inThread()) {
      tcp.watch(0);
      host.driver.execute(() -> deliver(tcp, request));
    } else {
      tcp.leave();
      host.driver.execute(
          () -> {
            if (closed) {
              tcp.close();
            } else {
              deliver(new Tcp(host.driver, tcp.channel, tcp.remote), request);
            }
          });
    }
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

  private void deliver(Tcp tcp, MpaFrame request) {
    if (closed) {
      tcp.close();
    } else {
      requests.accept(
          new Connector.Request(new Responder(host, tcp, request), Terms.asked(request)));
    }
  }
}

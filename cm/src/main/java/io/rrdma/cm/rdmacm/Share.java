package io.rrdma.cm.rdmacm;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.engine.Connector;
import io.rrdma.verbs.engine.Handshake;
import io.rrdma.verbs.engine.Location;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One connector's part of a listener's requests. */
final class Share implements Connector.Binding {
  final RdmaListener listener;
  final RdmaConnector connector;
  private final Consumer<Connector.Request> requests;
  private Consumer<RdmaException> observer = _ -> {};
  private volatile boolean closed;

  Share(RdmaListener listener, RdmaConnector connector, Consumer<Connector.Request> requests) {
    this.listener = listener;
    this.connector = connector;
    this.requests = requests;
  }

  @Override
  public void dealBy(Supplier<Connector.@Nullable Binding> chooser) {
    listener.shares.dealBy(chooser);
  }

  @Override
  public Location location() {
    return new Location.Socket(listener.address);
  }

  @Override
  public void onFailure(Consumer<RdmaException> observer) {
    this.observer = observer;
  }

  void fail(RdmaException cause) {
    close();
    observer.accept(cause);
  }

  @Override
  public void close() {
    closed = true;
    listener.leave(this);
  }

  /** Any thread may ask. */
  boolean isOpen() {
    return !closed && !connector.isClosed();
  }

  /** Takes a request that is on this connector's channel. */
  void admit(KernelId request, Handshake handshake) {
    if (connector.isClosed()) {
      return;
    }
    RdmaEndpoint endpoint = new RdmaEndpoint(connector, request, request.remote());
    endpoint.admit(
        listener.address.getAddress().isLoopbackAddress(),
        () -> {
          if (closed) {
            endpoint.close();
          } else {
            requests.accept(new Connector.Request(endpoint, handshake));
          }
        });
  }
}

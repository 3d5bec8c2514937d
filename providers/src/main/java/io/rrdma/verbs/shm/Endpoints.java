package io.rrdma.verbs.shm;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.engine.Connector;
import io.rrdma.verbs.soft.NumberTable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A port's listeners and endpoints. */
final class Endpoints {
  final NumberTable<ShmEndpoint> table = NumberTable.counting();
  private final Port port;
  private final Map<String, Listener> listeners = new HashMap<>();

  Endpoints(Port port) {
    this.port = port;
  }

  Listener listen(String name, Consumer<Connector.Request> requests, @Nullable Listener primary) {
    Listener existing = listeners.get(name);
    if (existing != null && existing.isOpen()) {
      throw new RdmaException(
          Reason.ADDRESS_IN_USE, "shm://" + name + " is in use here: choose another name");
    }
    Listener listener = new Listener(port, name, requests, primary);
    listener.open();
    listeners.put(name, listener);
    return listener;
  }

  void remove(Listener listener) {
    listeners.remove(listener.name, listener);
  }

  void onSetUp(Peer peer, int target, int source, SetUp message) {
    if (message.step() == SetUp.Step.REQUEST || message.step() == SetUp.Step.REDIRECTED_REQUEST) {
      onRequest(peer, source, message);
      return;
    }
    // A caller that gives up before any answer does not know the other endpoint's number.
    ShmEndpoint endpoint =
        target != 0
            ? table.get(target)
            : table.values().stream().filter(e -> e.answers(peer, source)).findAny().orElse(null);
    if (endpoint != null && endpoint.uses(peer)) {
      endpoint.onSetUp(source, message);
    }
  }

  void onPeerClosed(Peer peer, @Nullable RdmaException cause) {
    for (ShmEndpoint endpoint : table.values()) {
      if (endpoint.uses(peer)) {
        endpoint.onPeerClosed(cause);
      }
    }
  }

  void failListeners(RdmaException cause) {
    for (Listener listener : List.copyOf(listeners.values())) {
      listener.fail(cause.reason(), "cannot be put back. " + cause.getMessage());
    }
  }

  void close() {
    List.copyOf(listeners.values()).forEach(Listener::close);
    table.values().forEach(ShmEndpoint::close);
  }

  private void onRequest(Peer peer, int source, SetUp request) {
    Listener listener = listeners.get(request.text());
    if (listener == null || !listener.isOpen()) {
      SetUp.of(SetUp.Step.NO_LISTENER).send(peer, source, 0);
      return;
    }
    Listener share = request.step() == SetUp.Step.REQUEST ? listener.nextShare() : listener;
    if (share.equals(listener)) {
      new ShmEndpoint(port, listener.name).offer(listener, peer, source, request);
    } else {
      String address = share.port.address.toString();
      new SetUp(SetUp.Step.REDIRECT, address, 0, 0, SetUp.NO_HANDSHAKE).send(peer, source, 0);
    }
  }
}

package io.rrdma.verbs.shm;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.engine.Connector;
import io.rrdma.verbs.engine.Endpoint;
import io.rrdma.verbs.engine.Location;
import io.rrdma.verbs.engine.Traffic;
import io.rrdma.verbs.soft.DeviceScheduler;
import io.rrdma.verbs.soft.NumberTable;
import io.rrdma.verbs.soft.SoftDevice;
import java.net.InetAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A port's listeners and endpoints. */
final class ShmConnector implements Connector {
  private final Port port;
  private final DeviceScheduler scheduler;
  private final Doorway doorway;
  private final SoftDevice device;
  private final Runnable closer;
  private final NumberTable<ShmEndpoint> table = NumberTable.counting();
  private final Map<String, ShmListener> listeners = new HashMap<>();

  /** {@code closer} closes the whole device. */
  ShmConnector(Port port, Doorway doorway, SoftDevice device, Runnable closer) {
    this.port = port;
    this.doorway = doorway;
    this.device = device;
    this.closer = closer;
    scheduler = port.scheduler;
    port.upkeep.onFailure(this::failListeners);
  }

  @Override
  public ShmListener listen(Location location, Traffic traffic, Consumer<Request> requests) {
    try (var _ = scheduler.lock()) {
      return listen(Names.of(location), requests, null);
    }
  }

  @Override
  public Binding join(Binding other, Consumer<Request> requests) {
    if (other instanceof ShmListener primary && primary.directory.equals(port.directory)) {
      try (var _ = scheduler.lock()) {
        return listen(primary.name, requests, primary);
      }
    }
    throw new RdmaException(
        Reason.INVALID_ARGUMENT, "Only an shm listener of the same directory can be joined");
  }

  @Override
  public Endpoint resolve(
      Location location, @Nullable InetAddress source, Traffic traffic, Endpoint.Events events) {
    try (var _ = scheduler.lock()) {
      return newEndpoint(Names.of(location)).resolve(events);
    }
  }

  @Override
  public void close() {
    closer.run();
  }

  void onSetUp(PeerPort peer, int target, int source, SetUp message) {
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

  void onPeerClosed(PeerPort peer, @Nullable RdmaException cause) {
    for (ShmEndpoint endpoint : table.values()) {
      if (endpoint.uses(peer)) {
        endpoint.onPeerClosed(cause);
      }
    }
  }

  private void failListeners(RdmaException cause) {
    for (ShmListener listener : List.copyOf(listeners.values())) {
      listener.fail(cause.reason(), "cannot be put back. " + cause.getMessage());
    }
  }

  void closeEndpoints() {
    List.copyOf(listeners.values()).forEach(ShmListener::close);
    table.values().forEach(ShmEndpoint::close);
  }

  private void onRequest(PeerPort peer, int source, SetUp request) {
    ShmListener listener = listeners.get(request.text());
    if (listener == null || !listener.isOpen()) {
      peer.notify(Layout.SET_UP, Layout.ends(source, 0), SetUp.of(SetUp.Step.NO_LISTENER).encode());
      return;
    }
    ShmListener share = request.step() == SetUp.Step.REQUEST ? listener.nextShare() : listener;
    if (share.equals(listener)) {
      newEndpoint(listener.name).offer(listener, peer, source, request);
    } else {
      peer.notify(Layout.SET_UP, Layout.ends(source, 0), SetUp.redirectTo(share.address).encode());
    }
  }

  private ShmListener listen(
      String name, Consumer<Request> requests, @Nullable ShmListener primary) {
    ShmListener existing = listeners.get(name);
    if (existing != null && existing.isOpen()) {
      throw new RdmaException(
          Reason.ADDRESS_IN_USE, "shm://" + name + " is in use here: choose another name");
    }
    var listener =
        new ShmListener(
            port,
            name,
            requests,
            primary,
            closed -> scheduler.locked(() -> listeners.remove(name, closed)));
    listeners.put(name, listener);
    return listener;
  }

  private ShmEndpoint newEndpoint(String name) {
    return table.add(
        number -> new ShmEndpoint(port, doorway, device, name, number, () -> table.remove(number)));
  }
}

package io.rrdma.reactor.client;

import io.rrdma.cm.Address;
import io.rrdma.reactor.session.Session;
import java.util.List;
import java.util.Set;

/** One server at a time, to which the lobby passes every call directly. */
final class OneServer implements Servers {
  private final List<Destination> destinations;
  private final Lobby lobby;
  private final Listener listener;
  private boolean connected;

  OneServer(List<Address> addresses, Lobby lobby, Listener listener) {
    destinations = addresses.stream().map(Destination::of).toList();
    this.lobby = lobby;
    this.listener = listener;
  }

  @Override
  public void start() {
    listener.onWanted(Set.of(destinations));
  }

  @Override
  public void stop() {
    connected = false;
    lobby.use(null);
  }

  @Override
  public void add(Session session) {
    connected = true;
    lobby.use(session.calls());
  }

  @Override
  public void remove(Session session) {
    stop();
  }

  @Override
  public boolean isUsable() {
    return connected;
  }

  @Override
  public String toString() {
    return destinations.toString();
  }
}

package io.rrdma.transport.connection;

import io.rrdma.transport.config.TransportSettings;
import io.rrdma.transport.quota.Heap;
import io.rrdma.transport.quota.Quota;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A loop's connections, and the rules for admitting one. Another thread may look. */
public final class ConnectionTable {
  private final Set<Lifecycle> members = ConcurrentHashMap.newKeySet();
  private final TransportSettings settings;
  private final IntConsumer onCountChanged;
  private boolean closing;

  public ConnectionTable(TransportSettings settings, IntConsumer onCountChanged) {
    this.settings = settings;
    this.onCountChanged = onCountChanged;
  }

  public int size() {
    return members.size();
  }

  public Stream<String> describe() {
    return members.stream().map(Lifecycle::toString);
  }

  public boolean mayHavePeersIn(ConnectionTable other) {
    return members.stream().anyMatch(own -> other.members.stream().anyMatch(own::mayBePeerOf));
  }

  /** Admits no more, and ends each connection: in good order, or at once with a cause. */
  public void close(@Nullable RdmaException cause) {
    closing = true;
    members.forEach(cause == null ? Lifecycle::close : member -> member.release(cause));
  }

  /** Gives a connection its place, or throws. */
  void admit(Lifecycle connection) {
    if (closing) {
      throw connection.accepted ? Causes.serverClosing() : Causes.transportClosed();
    }
    if (size() >= settings.maxConnections && !hasReserveFor(connection)) {
      throw new RdmaException(
          Reason.LIMIT_REACHED,
          "The loop has its %d connections: raise maxConnections, or try later"
              .formatted(settings.maxConnections));
    }
    if (connection.accepted && Heap.isShort()) {
      throw new RdmaException(
          Reason.LIMIT_REACHED, "The server's heap is full: raise -Xmx, or try later");
    }
    members.add(connection);
    onCountChanged.accept(1);
  }

  void dismiss(Lifecycle connection) {
    if (members.remove(connection)) {
      onCountChanged.accept(-1);
    }
  }

  /** A few places beyond the limit are for hosts that have few, so that none can take them all. */
  private boolean hasReserveFor(Lifecycle asking) {
    int reserve = settings.reservedConnections();
    String host = Quota.hostOf(asking.remote());
    return asking.accepted
        && size() < settings.maxConnections + reserve
        && members.stream().filter(held -> Quota.hostOf(held.remote()).equals(host)).count()
            < Math.ceilDiv(reserve, 2);
  }
}

package io.rrdma.reactor;

import io.rrdma.cm.Address;
import io.rrdma.transport.Access;
import io.rrdma.transport.Region;
import io.rrdma.transport.RemoteRegion;
import io.rrdma.transport.Transport;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** A session as applications see it. */
final class SessionPeer extends Calls implements Peer {
  private static final class Target extends CallTarget {
    private final Session session;

    Target(Session session) {
      super(session.loop, session.endpoint);
      this.session = session;
    }

    @Override
    @Nullable RdmaException refusal() {
      return session.end();
    }

    @Override
    void dispatch(Waiter waiter) {
      waiter.onSession(session);
    }

    @Override
    void forget(Waiter waiter) {}
  }

  final CallTarget target;
  private final Session session;
  private final Address address;
  private final Signal closed;
  private volatile String credentials = "";

  SessionPeer(Session session) {
    this(session, new Target(session));
  }

  private SessionPeer(Session session, CallTarget target) {
    super(target, session.endpoint.options, session.endpoint.interceptors);
    this.session = session;
    this.target = target;
    closed = new Signal(target.errors);
    address = session.connection.remoteAddress();
  }

  @Override
  public Address remoteAddress() {
    return address;
  }

  @Override
  public String engine() {
    return session.connection.engine();
  }

  @Override
  public String engineReason() {
    return session.connection.engineReason();
  }

  @Override
  public String credentials() {
    return credentials;
  }

  void credentials(String given) {
    credentials = given;
  }

  @Override
  public Transport transport() {
    return session.endpoint.transport();
  }

  @Override
  public Mono<PeerGrant> grant(Region region, long offset, long length, Access access) {
    return session.memory.grant(
        token -> region.grant(session.connection, offset, length, access, token));
  }

  @Override
  public Mono<Void> read(
      RemoteRegion remote, long remoteOffset, Region local, long offset, long length) {
    return session
        .memory
        .operate(
            token -> session.connection.read(remote, remoteOffset, local, offset, length, token))
        .then();
  }

  @Override
  public Mono<Void> write(
      RemoteRegion remote, long remoteOffset, Region local, long offset, long length) {
    return session
        .memory
        .operate(
            token -> session.connection.write(remote, remoteOffset, local, offset, length, token))
        .then();
  }

  @Override
  public boolean supportsAtomics() {
    return session.connection.supportsAtomics();
  }

  @Override
  public Mono<Long> compareAndSwap(
      RemoteRegion remote, long remoteOffset, long expected, long replacement) {
    return session.memory.operate(
        token ->
            session.connection.compareAndSwap(remote, remoteOffset, expected, replacement, token));
  }

  @Override
  public Mono<Long> fetchAndAdd(RemoteRegion remote, long remoteOffset, long addend) {
    return session.memory.operate(
        token -> session.connection.fetchAndAdd(remote, remoteOffset, addend, token));
  }

  @Override
  public Mono<Void> onClose() {
    return closed.when();
  }

  @Override
  public void disconnect() {
    session.execute(
        () ->
            session.close(
                new RdmaException(Reason.CLOSED, "This end disconnected from " + address)));
  }

  void onClosed() {
    closed.fire(null);
  }

  @Override
  public String toString() {
    return "Peer " + address;
  }
}

package io.rrdma.reactor.session;

import io.rrdma.cm.Address;
import io.rrdma.reactor.Peer;
import io.rrdma.reactor.PeerGrant;
import io.rrdma.reactor.call.CallScope;
import io.rrdma.reactor.call.Requester;
import io.rrdma.transport.Access;
import io.rrdma.transport.Connection;
import io.rrdma.transport.Region;
import io.rrdma.transport.RemoteRegion;
import io.rrdma.transport.Transport;
import io.rrdma.transport.tls.TlsIdentity;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.security.Principal;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** A session as applications see it. */
final class SessionPeer extends Requester implements Peer {
  private final Connection connection;
  private final Transport transport;
  private final RemoteMemory memory;
  private final Mono<Void> closed;
  private final Consumer<RdmaException> close;
  private final Address address;
  private volatile String credentials = "";
  private volatile @Nullable Principal identity;

  SessionPeer(
      Target target,
      CallScope scope,
      Connection connection,
      Transport transport,
      RemoteMemory memory,
      Mono<Void> closed,
      Consumer<RdmaException> close) {
    super(target, scope);
    this.connection = connection;
    this.transport = transport;
    this.memory = memory;
    this.closed = closed;
    this.close = close;
    address = connection.remoteAddress();
  }

  @Override
  public Address remoteAddress() {
    return address;
  }

  @Override
  public String engine() {
    return connection.engine();
  }

  @Override
  public String engineReason() {
    return connection.engineReason();
  }

  @Override
  public String credentials() {
    return credentials;
  }

  void credentials(String given) {
    credentials = given;
  }

  @Override
  public Optional<Principal> identity() {
    return Optional.ofNullable(identity != null ? identity : tlsIdentity());
  }

  void identify(Principal admitted) {
    identity = admitted;
  }

  @Override
  public boolean usesTls() {
    return connection.usesTls();
  }

  @Override
  public @Nullable TlsIdentity tlsIdentity() {
    return connection.tlsIdentity();
  }

  @Override
  public Transport transport() {
    return transport;
  }

  @Override
  public Mono<PeerGrant> grant(Region region, long offset, long length, Access access) {
    return memory
        .submit(token -> region.grant(connection, offset, length, access, token))
        .cast(PeerGrant.class);
  }

  @Override
  public Mono<Void> read(
      RemoteRegion remote, long remoteOffset, Region local, long offset, long length) {
    return memory
        .submit(token -> connection.read(remote, remoteOffset, local, offset, length, token))
        .then();
  }

  @Override
  public Mono<Void> write(
      RemoteRegion remote, long remoteOffset, Region local, long offset, long length) {
    return memory
        .submit(token -> connection.write(remote, remoteOffset, local, offset, length, token))
        .then();
  }

  @Override
  public boolean supportsAtomics() {
    return connection.supportsAtomics();
  }

  @Override
  public Mono<Long> compareAndSwap(
      RemoteRegion remote, long remoteOffset, long expected, long replacement) {
    return memory
        .submit(
            token -> connection.compareAndSwap(remote, remoteOffset, expected, replacement, token))
        .cast(Long.class);
  }

  @Override
  public Mono<Long> fetchAndAdd(RemoteRegion remote, long remoteOffset, long addend) {
    return memory
        .submit(token -> connection.fetchAndAdd(remote, remoteOffset, addend, token))
        .cast(Long.class);
  }

  @Override
  public Mono<Void> onClose() {
    return closed;
  }

  @Override
  public void disconnect() {
    RdmaException cause = new RdmaException(Reason.CLOSED, "This end disconnected from " + address);
    connection.loop().execute(() -> close.accept(cause));
  }

  @Override
  public String toString() {
    return "Peer " + address;
  }
}

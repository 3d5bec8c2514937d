package io.rrdma.reactor;

import io.rrdma.cm.Address;
import io.rrdma.transport.Access;
import io.rrdma.transport.Region;
import io.rrdma.transport.RemoteRegion;
import io.rrdma.transport.Transport;
import io.rrdma.transport.tls.TlsIdentity;
import java.security.Principal;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * The other end of one connection. Any thread may call. Once the connection has ended, calls fail:
 * a peer does not reconnect.
 *
 * <p>An operation fails with a {@link CallException}, or with {@link IndexOutOfBoundsException} or
 * {@link IllegalArgumentException} if its range makes no sense. A read or write that is cancelled
 * may still be under way. Until it ends, its region refuses to close and its range may still
 * change.
 */
public interface Peer extends Caller {
  Address remoteAddress();

  /** The engine that carries the connection, such as {@code shm}. */
  String engine();

  /** Why it is that engine, for people. */
  String engineReason();

  /** What the peer gave as {@link ClientBuilder#credentials}, or else empty text. */
  String credentials();

  /** Who the peer is: what the server's admission hook gave, or else its {@link #tlsIdentity()}. */
  Optional<Principal> identity();

  /** Whether the connection's calls go through TLS. */
  boolean usesTls();

  /**
   * The peer's verified certificate. It is null without TLS, and for a client of a server that asks
   * for none.
   */
  @Nullable TlsIdentity tlsIdentity();

  /** The transport whose regions this connection can use. */
  Transport transport();

  /** Opens a range to the peer. If the subscriber has cancelled, the grant is revoked again. */
  Mono<PeerGrant> grant(Region region, long offset, long length, Access access);

  /** Copies the peer's memory into a local region. */
  Mono<Void> read(RemoteRegion remote, long remoteOffset, Region local, long offset, long length);

  /**
   * Copies a local range to the peer. A call made once this has completed arrives after the data.
   */
  Mono<Void> write(RemoteRegion remote, long remoteOffset, Region local, long offset, long length);

  /** Whether the device and the peer can do the next two. */
  boolean supportsAtomics();

  /** Replaces an aligned 64-bit word if it has the expected value, and gives the old value. */
  Mono<Long> compareAndSwap(
      RemoteRegion remote, long remoteOffset, long expected, long replacement);

  /** Adds to an aligned 64-bit word, and gives the old value. */
  Mono<Long> fetchAndAdd(RemoteRegion remote, long remoteOffset, long addend);

  /** Completes when the connection has ended, for whatever cause. */
  Mono<Void> onClose();

  /** Fails the open calls and ends the connection, without waiting. */
  void disconnect();
}

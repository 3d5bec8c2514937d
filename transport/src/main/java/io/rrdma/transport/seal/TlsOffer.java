package io.rrdma.transport.seal;

import io.rrdma.cm.Address;
import io.rrdma.transport.frame.Hello;
import io.rrdma.transport.quota.Quota;
import io.rrdma.transport.tls.Tls;
import io.rrdma.verbs.RdmaException;
import java.util.Arrays;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;
import org.jspecify.annotations.Nullable;

/** What one connection wants of TLS, which may be nothing, and what the two hellos have said. */
public final class TlsOffer {
  final boolean accepted;

  /** What a client demands of the certificate. It comes from the user, and never from the wire. */
  final String serverName;

  private final Tls tls;
  private byte[] sent = {};
  private byte[] heard = {};
  private @Nullable Quota place;

  /** {@code remote} is the address as the user gave it, before an engine was chosen. */
  public TlsOffer(Tls tls, boolean accepted, Address remote) {
    this.tls = tls;
    this.accepted = accepted;
    String name = tls.serverName().isEmpty() ? remote.host() : tls.serverName();
    // A certificate has no brackets, zone or root dot.
    serverName = tls.isEnabled() ? name.replaceAll("^\\[|]$|%.*|\\.$", "") : name;
  }

  public boolean isWanted() {
    return tls.isEnabled();
  }

  /**
   * The features of this end's hello, from its engine's. A pool would hold messages in the clear.
   */
  public int features(int ofEngine) {
    return isWanted()
        ? (ofEngine & ~Hello.POOLS) | Hello.TLS | (tls.oneSided() ? Hello.TLS_ONE_SIDED : 0)
        : ofEngine;
  }

  /** Encodes this end's hello, and keeps it to be repeated inside TLS. */
  public byte[] say(Hello own) {
    sent = own.encode();
    return sent;
  }

  /** Decodes the peer's hello. Throws unless both ends want TLS, or neither. */
  public Hello hear(byte[] hello) {
    Hello peer = Hello.decode(hello);
    if (isWanted() != ((peer.features() & Hello.TLS) != 0)) {
      throw TlsCauses.oneEndOnly(isWanted() == accepted);
    }
    heard = hello;
    return peer;
  }

  /** Counts a client's handshake until {@link #leavePlace}, or throws if there are too many. */
  public void takePlace(Quota handshakes, Address peer) {
    if (isWanted()) {
      Quota share = handshakes.hostPart(peer);
      if (!share.hasRoomFor(1)) {
        throw new RdmaException(
            RdmaException.Reason.LIMIT_REACHED,
            "The server has too many TLS handshakes under way: raise maxHandshakes, or try later");
      }
      share.add(1);
      place = share;
    }
  }

  public void leavePlace() {
    if (place != null) {
      place.add(-1);
      place = null;
    }
  }

  byte[] sent() {
    return sent;
  }

  /** Whether the peer's hello came as it was sent. An engine may have padded it. */
  boolean wasHeard(byte[] repeated) {
    return repeated.length >= Hello.BYTES
        && repeated.length <= heard.length
        && Arrays.equals(repeated, 0, repeated.length, heard, 0, repeated.length);
  }

  /**
   * May block. Given no port, the JDK resumes no session, so each handshake checks certificates.
   */
  SSLEngine newEngine() {
    SSLEngine engine =
        accepted ? tls.context().createSSLEngine() : tls.context().createSSLEngine(serverName, -1);
    engine.setUseClientMode(!accepted);
    SSLParameters parameters = engine.getSSLParameters();
    parameters.setProtocols(new String[] {"TLSv1.3"});
    if (!accepted) {
      parameters.setEndpointIdentificationAlgorithm("HTTPS");
    } else if (tls.clientAuth()) {
      parameters.setNeedClientAuth(true);
    }
    engine.setSSLParameters(parameters);
    return engine;
  }
}

package io.rrdma.cm;

import io.rrdma.verbs.Device;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.RdmaException;
import java.util.Objects;
import java.util.function.Consumer;

/**
 * One end of a connection. Any thread may call. A call that comes too late, because the id has
 * failed or been disconnected, is ignored: the event tells why. Any other call that the state does
 * not allow throws an {@link RdmaException}.
 */
public final class CmId implements AutoCloseable {
  /** How far the connection has come. */
  public enum State {
    RESOLVING,
    /** May create its queue pair, and connect. */
    RESOLVED,
    CONNECTING,
    /** May create its queue pair and accept, or reject. */
    REQUESTED,
    ACCEPTING,
    ESTABLISHED,
    /** Was rejected, or could not be set up. */
    FAILED,
    DISCONNECTED,
    CLOSED
  }

  private final Engines engines;
  private final Negotiation negotiation;

  CmId(Engines engines, Negotiation negotiation) {
    this.engines = engines;
    this.negotiation = negotiation;
  }

  public State state() {
    return negotiation.state();
  }

  /** The device, once it is known. The manager owns it, and shares it among its ids. */
  public Device device() {
    return negotiation.route().device();
  }

  /** The number of the device's port that the connection uses. */
  public int port() {
    return negotiation.route().port();
  }

  /** Whether making and destroying the device's objects may block, as it does on adapters. */
  public boolean controlCallsBlock() {
    return negotiation.route().controlCallsBlock();
  }

  /** This end's address, once the device is known. */
  public Address localAddress() {
    return negotiation.route().local();
  }

  /** The peer's address. Once the device is known it has an IP address in place of a host name. */
  public Address remoteAddress() {
    return negotiation.remote();
  }

  /**
   * Creates the connection's queue pair, on the calling thread. It is in state {@code INIT}, so
   * post its receives before connecting or accepting.
   *
   * @throws RdmaException also if the id has failed meanwhile
   */
  public QueuePair createQueuePair(ProtectionDomain domain, QueuePairConfig config) {
    return negotiation.createQueuePair(domain, config);
  }

  /** Gives this id's later events to another handler. */
  public void onEvent(Consumer<CmEvent> handler) {
    negotiation.redirect(Objects.requireNonNull(handler, "handler"));
  }

  /** Asks the listener. {@link CmEvent.Established}, {@code Rejected} or {@code Failed} follows. */
  public void connect(ConnectParameters parameters) {
    engines.run(() -> negotiation.connect(parameters));
  }

  /**
   * Accepts the request. On iWARP, send nothing before the peer's first message has come, since not
   * every device holds it back.
   */
  public void accept(ConnectParameters parameters) {
    engines.run(() -> negotiation.accept(parameters));
  }

  /** Rejects the request with up to 148 bytes that say why, and closes this id. */
  public void reject(byte[] privateData) {
    engines.run(() -> negotiation.reject(privateData.clone()));
  }

  /**
   * Ends an accepted or established connection, and otherwise does nothing. The queue pair is
   * flushed, so unsent requests are lost. Both ends get {@link CmEvent.Disconnected}.
   */
  public void disconnect() {
    engines.runUnlessClosed(negotiation::disconnect);
  }

  /** Frees the id in any state, with its queue pair if that is still open. No event follows. */
  @Override
  public void close() {
    engines.runUnlessClosed(negotiation::close);
  }

  @Override
  public String toString() {
    return "connection to " + remoteAddress() + " (" + state() + ")";
  }
}

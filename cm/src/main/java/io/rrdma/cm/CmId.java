package io.rrdma.cm;

import io.rrdma.verbs.Device;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.engine.Endpoint;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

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

  /**
   * What an endpoint says about itself, copied so that any thread may read it at any later time.
   */
  private record Resolution(
      Endpoint endpoint, Device device, int port, boolean blocks, Address local) {}

  // Shared with the negotiation, which alone sets the state and the failure.
  volatile State state = State.RESOLVING;
  volatile @Nullable RdmaException failure;
  volatile @Nullable QueuePair queuePair;
  volatile Consumer<CmEvent> handler;

  private final Engines engines;
  private final Negotiation negotiation;
  private volatile Address remote;
  private volatile @Nullable Resolution resolution;

  CmId(Engines engines, Negotiation negotiation, Address remote, Consumer<CmEvent> handler) {
    this.engines = engines;
    this.negotiation = negotiation;
    this.remote = remote;
    this.handler = handler;
  }

  public State state() {
    return state;
  }

  /** The device, once it is known. The manager owns it, and shares it among its ids. */
  public Device device() {
    return resolution().device;
  }

  /** The number of the device's port that the connection uses. */
  public int port() {
    return resolution().port;
  }

  /** Whether making and destroying the device's objects may block, as it does on adapters. */
  public boolean controlCallsBlock() {
    return resolution().blocks;
  }

  /** This end's address, once the device is known. */
  public Address localAddress() {
    return resolution().local;
  }

  /** The peer's address. Once the device is known it has an IP address in place of a host name. */
  public Address remoteAddress() {
    return remote;
  }

  /**
   * Creates the connection's queue pair, on the calling thread. It is in state {@code INIT}, so
   * post its receives before connecting or accepting.
   *
   * @throws RdmaException also if the id has failed meanwhile
   */
  public QueuePair createQueuePair(ProtectionDomain domain, QueuePairConfig config) {
    State now = state;
    RdmaException cause = failure;
    if (now == State.FAILED && cause != null) {
      throw new RdmaException(cause.reason(), String.valueOf(cause.getMessage()), cause);
    }
    if (now != State.RESOLVED && now != State.REQUESTED) {
      throw refusal("create a queue pair", "Resolved or ConnectRequest");
    }
    if (queuePair != null) {
      throw new RdmaException(Reason.INVALID_STATE, "The id already has a queue pair: use that");
    }
    QueuePair created = resolution().endpoint.createQueuePair(domain, config);
    queuePair = created;
    return created;
  }

  /** Gives this id's later events to another handler. */
  public void onEvent(Consumer<CmEvent> handler) {
    this.handler = Objects.requireNonNull(handler, "handler");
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
   * Leaves a request that came to a listener to one that has joined it, and closes this id.
   *
   * @hidden
   */
  @SuppressWarnings("InvalidBlockTag")
  public void passTo(CmListener joiner) {
    engines.run(() -> negotiation.passTo(joiner.binding));
  }

  /**
   * Ends an accepted or established connection, and otherwise does nothing. The queue pair is
   * flushed, so unsent requests are lost. Both ends get {@link CmEvent.Disconnected}, by when it is
   * flushed. On the thread of the events this does not wait for an adapter.
   */
  public void disconnect() {
    engines.runUnlessClosed(negotiation::disconnect);
    Resolution known = resolution;
    if (known != null && !engines.driver.inThread()) {
      known.endpoint.awaitDisconnect();
    }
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

  void copyFrom(Endpoint endpoint) {
    Address local = Address.of(remote.scheme(), endpoint.local());
    remote = Address.of(remote.scheme(), endpoint.remote());
    resolution =
        new Resolution(
            endpoint, endpoint.device(), endpoint.port(), endpoint.controlCallsBlock(), local);
  }

  RdmaException refusal(String action, String event) {
    return new RdmaException(
        state == State.CLOSED ? Reason.CLOSED : Reason.INVALID_STATE,
        "Cannot %s in state %s: do it once, after the %s event".formatted(action, state, event));
  }

  private Resolution resolution() {
    Resolution known = resolution;
    if (known == null) {
      throw new RdmaException(
          Reason.INVALID_STATE, remote + " is not resolved: wait for the Resolved event");
    }
    return known;
  }
}

package io.rrdma.verbs.engine;

import io.rrdma.verbs.Device;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.RdmaException;
import org.jspecify.annotations.Nullable;

/**
 * One end of a connection, as an engine sees it. The connection manager keeps the states and the
 * deadlines, so calls come in a legal order, and on the driver's thread.
 */
public interface Endpoint extends AutoCloseable {
  /** What happens to an endpoint. Nothing is reported once it is closed. */
  interface Events {
    /** The device is known. */
    void onResolved();

    /** The queue pair is ready to send. On the accepting side the private data is empty. */
    void onEstablished(Handshake handshake);

    void onRejected(byte[] privateData);

    /** Set-up failed for any other cause, such as that nobody listens. */
    void onFailed(RdmaException cause);

    /**
     * An established connection ended, by either side's doing. As on adapters, completions of
     * earlier receives may still wait to be polled.
     *
     * @param cause null if the engine knows of no fault
     */
    void onDisconnected(@Nullable RdmaException cause);
  }

  /** Sets who is told about an endpoint that came with a request. */
  void observe(Events events);

  /** The device, which is the same object for all of a connector's endpoints on it. */
  Device device();

  /** The number of the device's port that the connection uses. */
  int port();

  /**
   * Whether making and destroying this device's objects may block, and so may be done on any
   * thread. If not, {@link EngineOptions#oneThread} holds for those calls too.
   */
  boolean controlCallsBlock();

  Location local();

  Location remote();

  /**
   * Creates the connection's queue pair in state {@code INIT}, with every remote access that the
   * device has. Whoever may use the device may call. Close it before the endpoint.
   */
  QueuePair createQueuePair(ProtectionDomain domain, QueuePairConfig config);

  void connect(Handshake handshake);

  void accept(Handshake handshake);

  void reject(byte[] privateData);

  /**
   * Leaves an unanswered request to a share of the binding that listens, which gets it as a new
   * one. This frees the endpoint.
   */
  default void passTo(Connector.Binding share, Handshake request) {
    throw new IllegalStateException("Only a request can be passed on");
  }

  /**
   * Moves the queue pair to {@code ERROR} and tells the peer. Unsent requests are lost. Where
   * control calls block this only starts, but failing or closing the queue pair does not overtake
   * it.
   */
  void disconnect();

  /** Runs {@code then} once {@link #disconnect} has taken effect, which may be at once. */
  default void afterDisconnect(Runnable then) {
    then.run();
  }

  /**
   * Waits until an established connection's {@link #disconnect} has. Not for the driver's thread.
   */
  default void awaitDisconnect() {}

  /** Frees the endpoint in any state. A peer is told, as by a rejection or a disconnect. */
  @Override
  void close();
}

package io.rrdma.cm;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.rrdma.cm.CmId.State;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.driver.Timer;
import io.rrdma.verbs.engine.Connector;
import io.rrdma.verbs.engine.Endpoint;
import io.rrdma.verbs.engine.Handshake;
import io.rrdma.verbs.engine.Location;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Takes one id through its states, within its deadline. For the driver's thread alone. */
final class Negotiation implements Endpoint.Events {
  private final Engines engines;
  private final Address address;
  private final Duration timeout;
  private final CmId id;
  private final Timer deadline;
  private final Queue<Location> untried = new ArrayDeque<>(0);
  private ConnectOptions options = ConnectOptions.defaults();
  private @Nullable Handshake request;
  private @Nullable Endpoint endpoint;
  private boolean toldToDisconnect;

  Negotiation(Engines engines, Address address, Duration timeout, Consumer<CmEvent> handler) {
    this.engines = engines;
    this.address = address;
    this.timeout = timeout;
    id = new CmId(engines, this, address, handler);
    deadline = engines.driver.timer(this::expire);
    deadline.set(NANOSECONDS.convert(timeout));
    engines.open.add(this);
  }

  CmId resolve(ConnectOptions options) {
    this.options = options;
    var _ = Locations.lookUp(address).whenCompleteAsync(this::onLookedUp, engines.driver);
    return id;
  }

  void answer(Connector.Request incoming) {
    endpoint = incoming.endpoint();
    endpoint.observe(this);
    id.copyFrom(endpoint);
    request = incoming.handshake();
    id.state = State.REQUESTED;
    if (!deliver(new CmEvent.ConnectRequest(id, new ConnectParameters(request)))
        && id.state == State.REQUESTED) {
      reject(new byte[0]);
    }
  }

  void connect(ConnectParameters parameters) {
    if (isIn(State.RESOLVED, "connect", "Resolved")) {
      Handshake handshake = parameters.toRequest(id.device().attributes());
      requireQueuePair();
      id.state = State.CONNECTING;
      attempt(() -> endpoint().connect(handshake));
    }
  }

  void accept(ConnectParameters parameters) {
    if (isIn(State.REQUESTED, "accept", "ConnectRequest")) {
      Handshake handshake = parameters.toAnswer(id.device().attributes(), requireNonNull(request));
      requireQueuePair();
      id.state = State.ACCEPTING;
      attempt(() -> endpoint().accept(handshake));
    }
  }

  void reject(byte[] privateData) {
    ConnectParameters.checkLength(privateData, Handshake.MAX_REJECT_BYTES, "A rejection");
    if (isIn(State.REQUESTED, "reject", "ConnectRequest")) {
      quietly(() -> endpoint().reject(privateData));
    }
    close();
  }

  void passTo(Connector.Binding share) {
    if (isIn(State.REQUESTED, "pass on", "ConnectRequest")) {
      endpoint().passTo(share, requireNonNull(request));
      endpoint = null;
    }
    close();
  }

  void disconnect() {
    if (id.state == State.ACCEPTING || id.state == State.ESTABLISHED) {
      end(State.DISCONNECTED);
      disconnectOnce();
      // An adapter's own event can take as long as a dead peer's retries.
      endpoint()
          .afterDisconnect(
              () -> engines.driver.execute(() -> deliver(new CmEvent.Disconnected(id, null))));
    }
  }

  void close() {
    if (id.state != State.CLOSED) {
      abandon();
      engines.open.remove(this);
      QueuePair left = id.queuePair;
      if (left != null) {
        quietly(left::close);
      }
      closeEndpoint();
    }
  }

  /** Ends the id without touching its endpoint, which the connector is about to close. */
  void abandon() {
    end(State.CLOSED);
  }

  @Override
  public void onResolved() {
    if (id.state == State.RESOLVING && endpoint != null) {
      id.copyFrom(endpoint);
      id.state = State.RESOLVED;
      deliver(new CmEvent.Resolved(id));
    }
  }

  @Override
  public void onEstablished(Handshake handshake) {
    if (id.state == State.CONNECTING || id.state == State.ACCEPTING) {
      deadline.cancel();
      id.copyFrom(endpoint());
      id.state = State.ESTABLISHED;
      deliver(new CmEvent.Established(id, new ConnectParameters(handshake)));
    } else if (id.state == State.FAILED) {
      disconnectOnce();
    }
  }

  @Override
  public void onRejected(byte[] privateData) {
    if (!hasEnded()) {
      end(State.FAILED);
      deliver(new CmEvent.Rejected(id, privateData));
    }
  }

  @Override
  public void onFailed(RdmaException cause) {
    if (id.state == State.ESTABLISHED) {
      onDisconnected(cause);
    } else if (id.state == State.RESOLVING && !untried.isEmpty()) {
      closeEndpoint();
      attempt(this::tryNextLocation);
    } else if (!hasEnded()) {
      fail(cause);
    }
  }

  @Override
  public void onDisconnected(@Nullable RdmaException cause) {
    if (id.state == State.ESTABLISHED || id.state == State.ACCEPTING) {
      end(State.DISCONNECTED);
      disconnectOnce(); // InfiniBand flushes a queue pair only when its own side disconnects.
      endpoint().afterDisconnect(() -> deliver(new CmEvent.Disconnected(id, cause)));
    } else {
      onFailed(
          cause != null
              ? cause
              : new RdmaException(
                  Reason.CONNECTION_LOST,
                  id.remoteAddress() + " went away during set-up: connect again"));
    }
  }

  private void onLookedUp(@Nullable List<Location> locations, @Nullable Throwable error) {
    if (id.state != State.RESOLVING) {
      return;
    }
    if (locations == null) {
      fail(
          RdmaException.of(
              requireNonNull(error instanceof CompletionException ? error.getCause() : error)));
    } else {
      untried.addAll(locations);
      attempt(this::tryNextLocation);
    }
  }

  private void tryNextLocation() {
    Location next = untried.remove();
    endpoint =
        engines.connector(address.scheme()).resolve(next, options.source, options.traffic, this);
  }

  private void expire() {
    State stalled = id.state;
    String advice =
        switch (stalled) {
          case RESOLVED, REQUESTED -> "this side's handler neither went on nor closed it";
          default -> "check that the peer is running and that no firewall drops its packets";
        };
    switch (stalled) {
      case RESOLVING -> closeEndpoint();
      case REQUESTED -> quietly(() -> endpoint().reject(new byte[0]));
      case ACCEPTING -> disconnectOnce();
      default -> {} // The endpoint must outlive its queue pair. A late answer is disconnected.
    }
    fail(
        new RdmaException(
            Reason.TIMED_OUT,
            "The connection with %s was not set up within %d ms: %s"
                .formatted(id.remoteAddress(), timeout.toMillis(), advice)));
  }

  /** Makes an engine's call. If it throws, the handler hears of that later, as of any failure. */
  private void attempt(Runnable call) {
    try {
      call.run();
    } catch (RuntimeException e) {
      engines.driver.execute(() -> onFailed(RdmaException.of(e)));
    }
  }

  private void quietly(Runnable call) {
    try {
      call.run();
    } catch (RuntimeException e) {
      engines.errors.report("Ending a connection failed", e);
    }
  }

  private void fail(RdmaException cause) {
    id.failure = cause;
    end(State.FAILED);
    deliver(new CmEvent.Failed(id, cause));
  }

  private void end(State last) {
    deadline.cancel();
    id.state = last;
  }

  private boolean hasEnded() {
    return id.state == State.FAILED || id.state == State.DISCONNECTED || id.state == State.CLOSED;
  }

  private void disconnectOnce() {
    if (!toldToDisconnect) {
      toldToDisconnect = true;
      quietly(() -> endpoint().disconnect());
    }
  }

  private void closeEndpoint() {
    if (endpoint != null) {
      quietly(endpoint::close);
      endpoint = null;
    }
  }

  /** True in the wanted state, false after a failure that the caller could not foresee. */
  private boolean isIn(State wanted, String action, String event) {
    if (id.state != wanted && id.state != State.FAILED && id.state != State.DISCONNECTED) {
      throw id.refusal(action, event);
    }
    return id.state == wanted;
  }

  private void requireQueuePair() {
    if (id.queuePair == null) {
      throw new RdmaException(
          Reason.INVALID_STATE, "The id has no queue pair: call createQueuePair first");
    }
  }

  private Endpoint endpoint() {
    return requireNonNull(endpoint);
  }

  /** Returns false if the handler threw. */
  private boolean deliver(CmEvent event) {
    try {
      if (id.state != State.CLOSED) {
        id.handler.accept(event);
      }
      return true;
    } catch (RuntimeException | Error e) {
      engines.errors.report("A connection event's handler threw", e);
      return false;
    }
  }
}

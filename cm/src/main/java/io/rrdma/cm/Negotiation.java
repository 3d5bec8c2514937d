package io.rrdma.cm;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.rrdma.cm.CmId.State;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePairConfig;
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

/**
 * The states and the deadline of one id. It lives on the driver's thread; other threads only read
 * its volatile fields and create the queue pair.
 */
final class Negotiation implements Endpoint.Events {
  private final Engines engines;
  private final Address address;
  private final Duration timeout;
  private final CmId id;
  private final Timer deadline;
  private final Queue<Location> untried = new ArrayDeque<>(0);
  private ConnectOptions options = ConnectOptions.defaults();
  private ConnectParameters request = ConnectParameters.defaults();
  private @Nullable Endpoint endpoint;
  private boolean toldToDisconnect;
  private volatile State state = State.RESOLVING;
  private volatile Consumer<CmEvent> handler;
  private volatile @Nullable Route route;
  private volatile @Nullable QueuePair queuePair;
  private volatile @Nullable RdmaException failure;

  Negotiation(Engines engines, Address address, Duration timeout, Consumer<CmEvent> handler) {
    this.engines = engines;
    this.address = address;
    this.timeout = timeout;
    this.handler = handler;
    id = new CmId(engines, this);
    deadline = engines.driver.timer(this::expire);
    deadline.set(NANOSECONDS.convert(timeout));
    engines.open.add(this);
  }

  CmId resolve(ConnectOptions options) {
    this.options = options;
    if (Locations.needLookup(address)) {
      var _ = Locations.lookUp(address).whenCompleteAsync(this::onLookedUp, engines.driver);
    } else {
      attempt(() -> onLookedUp(Locations.of(address), null));
    }
    return id;
  }

  void answer(Connector.Request incoming) {
    endpoint = incoming.endpoint();
    endpoint.observe(this);
    route = Route.of(address.scheme(), endpoint);
    request = ConnectParameters.of(incoming.handshake());
    state = State.REQUESTED;
    if (!deliver(new CmEvent.ConnectRequest(id, request)) && state == State.REQUESTED) {
      reject(new byte[0]);
    }
  }

  State state() {
    return state;
  }

  Route route() {
    Route known = route;
    if (known == null) {
      throw new RdmaException(
          Reason.INVALID_STATE, address + " is not resolved: wait for the Resolved event");
    }
    return known;
  }

  Address remote() {
    Route known = route;
    return known == null ? address : known.remote();
  }

  void redirect(Consumer<CmEvent> handler) {
    this.handler = handler;
  }

  QueuePair createQueuePair(ProtectionDomain domain, QueuePairConfig config) {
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
    QueuePair created = route().endpoint().createQueuePair(domain, config);
    queuePair = created;
    return created;
  }

  void connect(ConnectParameters parameters) {
    if (isIn(State.RESOLVED, "connect", "Resolved")) {
      Handshake handshake = parameters.toRequest(route().device().attributes());
      requireQueuePair();
      state = State.CONNECTING;
      attempt(() -> route().endpoint().connect(handshake));
    }
  }

  void accept(ConnectParameters parameters) {
    if (isIn(State.REQUESTED, "accept", "ConnectRequest")) {
      Handshake handshake = parameters.toAnswer(route().device().attributes(), request);
      requireQueuePair();
      state = State.ACCEPTING;
      attempt(() -> route().endpoint().accept(handshake));
    }
  }

  void reject(byte[] privateData) {
    ConnectParameters.checkLength(privateData, Handshake.MAX_REJECT_BYTES, "A rejection");
    if (isIn(State.REQUESTED, "reject", "ConnectRequest")) {
      quietly(() -> route().endpoint().reject(privateData));
    }
    close();
  }

  void disconnect() {
    if (state == State.ACCEPTING || state == State.ESTABLISHED) {
      end(State.DISCONNECTED);
      disconnectOnce();
      // An adapter's own event can take as long as a dead peer's retries.
      deliverLater(new CmEvent.Disconnected(id, null));
    }
  }

  void close() {
    if (state != State.CLOSED) {
      abandon();
      engines.open.remove(this);
      QueuePair left = queuePair;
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
    if (state == State.RESOLVING && endpoint != null) {
      route = Route.of(address.scheme(), endpoint);
      state = State.RESOLVED;
      deliver(new CmEvent.Resolved(id));
    }
  }

  @Override
  public void onEstablished(Handshake handshake) {
    if (state == State.CONNECTING || state == State.ACCEPTING) {
      deadline.cancel();
      route = Route.of(address.scheme(), route().endpoint());
      state = State.ESTABLISHED;
      deliver(new CmEvent.Established(id, ConnectParameters.of(handshake)));
    } else if (state == State.FAILED) {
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
    if (state == State.ESTABLISHED) {
      onDisconnected(cause);
    } else if (state == State.RESOLVING && !untried.isEmpty()) {
      closeEndpoint();
      attempt(this::tryNextLocation);
    } else if (!hasEnded()) {
      fail(cause);
    }
  }

  @Override
  public void onDisconnected(@Nullable RdmaException cause) {
    if (state == State.ESTABLISHED || state == State.ACCEPTING) {
      end(State.DISCONNECTED);
      disconnectOnce(); // InfiniBand flushes a queue pair only when its own side disconnects.
      deliver(new CmEvent.Disconnected(id, cause));
    } else {
      onFailed(
          cause != null
              ? cause
              : new RdmaException(
                  Reason.CONNECTION_LOST, remote() + " went away during set-up: connect again"));
    }
  }

  private void onLookedUp(@Nullable List<Location> locations, @Nullable Throwable error) {
    if (state != State.RESOLVING) {
      return;
    }
    if (locations == null) {
      fail(typed(error instanceof CompletionException ? error.getCause() : error));
    } else {
      untried.addAll(locations);
      attempt(this::tryNextLocation);
    }
  }

  private void tryNextLocation() {
    Location next = untried.remove();
    endpoint =
        engines
            .connector(address.scheme())
            .resolve(next, options.source, options.typeOfService, this);
  }

  private void expire() {
    State stalled = state;
    String advice =
        switch (stalled) {
          case RESOLVED, REQUESTED -> "this side's handler neither went on nor closed it";
          default -> "check that the peer is running and that no firewall drops its packets";
        };
    switch (stalled) {
      case RESOLVING -> closeEndpoint();
      case REQUESTED -> quietly(() -> route().endpoint().reject(new byte[0]));
      case ACCEPTING -> disconnectOnce();
      default -> {} // The endpoint must outlive its queue pair. A late answer is disconnected.
    }
    fail(
        new RdmaException(
            Reason.TIMED_OUT,
            "The connection with %s was not set up within %d ms: %s"
                .formatted(remote(), timeout.toMillis(), advice)));
  }

  /** Makes an engine's call. If it throws, the handler hears of that later, as of any failure. */
  private void attempt(Runnable call) {
    try {
      call.run();
    } catch (RuntimeException e) {
      engines.driver.execute(() -> onFailed(typed(e)));
    }
  }

  private void quietly(Runnable call) {
    try {
      call.run();
    } catch (RuntimeException e) {
      engines.errors.report("Ending a connection failed", e);
    }
  }

  private RdmaException typed(@Nullable Throwable error) {
    return error instanceof RdmaException known
        ? known
        : new RdmaException(
            Reason.DEVICE_FAILED, "Cannot connect with " + remote() + ": " + error, error);
  }

  private void fail(RdmaException cause) {
    failure = cause;
    end(State.FAILED);
    deliver(new CmEvent.Failed(id, cause));
  }

  private void end(State last) {
    deadline.cancel();
    state = last;
  }

  private boolean hasEnded() {
    return state == State.FAILED || state == State.DISCONNECTED || state == State.CLOSED;
  }

  private void disconnectOnce() {
    if (!toldToDisconnect) {
      toldToDisconnect = true;
      quietly(() -> route().endpoint().disconnect());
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
    if (state != wanted && state != State.FAILED && state != State.DISCONNECTED) {
      throw refusal(action, event);
    }
    return state == wanted;
  }

  private RdmaException refusal(String action, String event) {
    return new RdmaException(
        state == State.CLOSED ? Reason.CLOSED : Reason.INVALID_STATE,
        "Cannot %s in state %s: do it once, after the %s event".formatted(action, state, event));
  }

  private void requireQueuePair() {
    if (queuePair == null) {
      throw new RdmaException(
          Reason.INVALID_STATE, "The id has no queue pair: call createQueuePair first");
    }
  }

  private void deliverLater(CmEvent event) {
    engines.driver.execute(() -> deliver(event));
  }

  /** Returns false if the handler threw. */
  private boolean deliver(CmEvent event) {
    try {
      if (state != State.CLOSED) {
        handler.accept(event);
      }
      return true;
    } catch (RuntimeException | Error e) {
      engines.errors.report("A connection event's handler threw", e);
      return false;
    }
  }
}

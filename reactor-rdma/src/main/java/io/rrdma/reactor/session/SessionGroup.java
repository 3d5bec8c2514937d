package io.rrdma.reactor.session;

import io.rrdma.reactor.CallCounter;
import io.rrdma.reactor.RdmaEndpoint;
import io.rrdma.reactor.call.CallErrors;
import io.rrdma.reactor.call.CallScope;
import io.rrdma.reactor.frame.CallTerms;
import io.rrdma.reactor.settings.EndpointSettings;
import io.rrdma.reactor.settings.TransportChoice;
import io.rrdma.transport.Connection;
import io.rrdma.transport.ConnectionHandler;
import io.rrdma.transport.Listener;
import io.rrdma.transport.Transport;
import io.rrdma.transport.settings.Settings;
import io.rrdma.transport.tls.Tls;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;

/**
 * What servers and clients share: a transport, the sessions on it, and the way they end. They drain
 * and close on a thread of their own, since a handler may be the one to ask.
 */
public abstract class SessionGroup implements RdmaEndpoint, Session.Owner {
  /** What an endpoint is built from. */
  public record Plan(
      Settings settings, TransportChoice transport, CallScope scope, CallTerms terms) {}

  private final class Connections extends Session.Events {
    @Override
    public void onConnected(Connection connection) {
      if (holds.getAndUpdate(count -> count == 0 ? 0 : count + 1) == 0) {
        connection.abort(closedError()); // It was being set up at the close.
        return;
      }
      Session session;
      try {
        connection.allowHeadroom();
        session = new Session(client, connection, transport, scope, terms, SessionGroup.this);
      } catch (RuntimeException | Error e) {
        release();
        throw e;
      }
      connection.attach(session);
      sessions.add(session);
      session.awaitSetup(setupTimeoutNs);
      onStarted(session);
    }

    @Override
    public void onClosed(Connection connection, @Nullable RdmaException cause) {
      if (connection.attachment() instanceof Session session) {
        try {
          session.onClosed(cause);
        } finally {
          sessions.remove(session);
          release();
        }
      } else {
        onConnectFailed(connection, cause);
      }
    }

    @Override
    public void onListenerFailed(Listener listener, RdmaException cause) {
      fail(cause);
    }
  }

  protected final ConnectionHandler events = new Connections();
  protected final Set<Session> sessions = ConcurrentHashMap.newKeySet();
  protected final CallScope scope;
  private final boolean client;
  private final CallTerms terms;
  private final Transport transport;
  private final Tls tls;
  private final boolean ownsTransport;
  private final boolean isGuest;
  private final long setupTimeoutNs;
  private final long drainTimeoutNs;
  private final AtomicBoolean closing = new AtomicBoolean();
  private final AtomicBoolean intakeStopped = new AtomicBoolean();

  /** One for each session, and one until the intake has stopped. */
  private final AtomicInteger holds = new AtomicInteger(1);

  private final CompletableFuture<Void> quiet = new CompletableFuture<>();
  private final CompletableFuture<Void> hurried = new CompletableFuture<>();
  private final CompletableFuture<Void> ended = new CompletableFuture<>();
  private final Sinks.Empty<Void> closed = Sinks.empty();
  private volatile @Nullable RdmaException failure;

  protected SessionGroup(boolean client, Plan plan, int maxConnections) {
    this.client = client;
    scope = plan.scope;
    terms = plan.terms;
    setupTimeoutNs = plan.settings.get(EndpointSettings.SETUP_TIMEOUT).toNanos();
    drainTimeoutNs = plan.settings.get(EndpointSettings.DRAIN_TIMEOUT).toNanos();
    ownsTransport = plan.transport.isOwn();
    isGuest = plan.transport.isGuest();
    transport = plan.transport.obtain(maxConnections);
    tls = plan.transport.tls(transport);
  }

  /** A connection is established. This hook and the next run on its loop. */
  protected abstract void onStarted(Session session);

  /** A connection was never established. */
  protected void onConnectFailed(Connection connection, @Nullable RdmaException cause) {}

  /** A drain or a close is asked for. It runs on the thread that asks, each time. */
  protected void onClosing() {}

  /** Frees the address, if there is one. It may block, and may be called again. */
  protected void stopListening() {}

  /** Lets the sessions run out. This or the next leads to {@link #onIntakeStopped}. */
  protected abstract void startDraining();

  /** Takes nothing further, before the sessions are closed. */
  protected void stopIntake() {
    onIntakeStopped();
  }

  protected final Tls tls() {
    return tls;
  }

  @Override
  public final Transport transport() {
    return transport;
  }

  @Override
  public final long count(CallCounter counter) {
    return switch (counter) {
      case PEERS -> sessions.size();
      case OPEN_CALLS -> sessions.stream().mapToLong(Session::openCalls).sum();
      case BUFFERED_BYTES -> scope.limits().buffered().get();
      default -> scope.counters().total(counter);
    };
  }

  @Override
  public final String dump() {
    Stream<String> lines = sessions.stream().map(session -> "  " + session + "\n").sorted();
    return this + "\n" + lines.collect(Collectors.joining()) + transport.dump();
  }

  @Override
  public final Mono<Void> drain() {
    return Mono.fromRunnable(this::beginClosing).then(onClose());
  }

  @Override
  public final Mono<Void> onClose() {
    return closed.asMono();
  }

  @Override
  public final void close() {
    boolean mayWait = !Schedulers.isInNonBlockingThread();
    if (mayWait) {
      stopListening();
    }
    hurried.complete(null);
    beginClosing();
    if (mayWait && ownsTransport && !isGuest) {
      ended.join();
    }
  }

  /** This can take nothing new. Calls that can still finish do, and the close then fails. */
  protected final void fail(RdmaException cause) {
    failure = cause;
    beginClosing();
  }

  protected final boolean isClosing() {
    return closing.get();
  }

  protected final void onIntakeStopped() {
    if (!intakeStopped.getAndSet(true)) {
      release();
    }
  }

  protected final RdmaException closedError() {
    return CallErrors.closed(client ? "client" : "server");
  }

  private void release() {
    if (holds.decrementAndGet() == 0) {
      quiet.complete(null);
    }
  }

  private void beginClosing() {
    onClosing();
    if (!closing.getAndSet(true)) {
      Thread.ofPlatform().name("rrdma-shutdown").daemon().start(this::shutDown);
    }
  }

  private void shutDown() {
    try {
      stopListening();
      RdmaException cause = hurried.isDone() ? closedError() : awaitDrain();
      stopIntake();
      sessions.forEach(session -> session.execute(() -> session.close(cause)));
      quiet.join();
      if (ownsTransport) {
        transport.close();
      }
    } finally {
      ended.complete(null);
      RdmaException error = failure;
      scope
          .errors()
          .signal(error == null ? closed::tryEmitEmpty : () -> closed.tryEmitError(error));
    }
  }

  /** Returns what the calls that are left fail with. */
  private RdmaException awaitDrain() {
    startDraining();
    try {
      CompletableFuture.anyOf(quiet, hurried).get(drainTimeoutNs, TimeUnit.NANOSECONDS);
    } catch (TimeoutException e) {
      String who = client ? "The client" : "The server";
      return new RdmaException(Reason.CLOSED, who + " drained for longer than drainTimeout allows");
    } catch (InterruptedException | ExecutionException e) {
      // Whoever interrupts this thread wants the close to come now.
    }
    return closedError();
  }
}

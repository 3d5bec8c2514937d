package io.rrdma.transport.connection;

import io.rrdma.cm.Address;
import io.rrdma.cm.CmEvent;
import io.rrdma.cm.CmId;
import io.rrdma.cm.ConnectOptions;
import io.rrdma.cm.ConnectParameters;
import io.rrdma.transport.choice.EngineChoice;
import io.rrdma.transport.config.TransportSettings;
import io.rrdma.transport.device.Endowment;
import io.rrdma.transport.flow.Fragmenter;
import io.rrdma.transport.frame.Fault;
import io.rrdma.transport.frame.Hello;
import io.rrdma.transport.link.Teardown;
import io.rrdma.transport.loop.LoopTimer;
import io.rrdma.transport.memory.Operations;
import io.rrdma.verbs.DeviceAttributes;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.engine.Handshake;
import java.time.Duration;
import java.util.Objects;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Sets a connection up through the connection manager, and holds what it got until the end. The
 * link is ready to receive before the connect or the accept.
 */
final class Opening implements EngineChoice.Seeker {
  /** The kernel picks an iWARP device's local port without regard to TCP, which may have it. */
  private static final int MOST_CLASHES = 4;

  private final Lifecycle life;
  private final Home home;
  private final TransportSettings settings;
  private final LoopTimer deadline;
  private UUID serverId = Hello.ANY;
  private @Nullable CmId id;
  private @Nullable Endowment endowment;
  private Endowment.@Nullable Kit kit;
  private @Nullable EngineChoice choice;
  private Duration dialTimeout = Duration.ZERO;
  private int clashes;
  private boolean disconnected;
  private boolean closeAsked;

  Opening(Lifecycle life, Home home) {
    this.life = life;
    this.home = home;
    settings = home.commons().settings();
    deadline = home.loop().timer(this::onDeadline);
  }

  void connect(Address address) {
    attempt(
        () -> {
          home.connections().admit(life);
          if (address.scheme().isEmpty()) {
            choice = new EngineChoice(this, address, home.manager(), settings);
          } else {
            dial(address, life.engineReason(), Hello.ANY, settings.connectTimeout);
          }
        });
  }

  @Override
  public void dial(Address address, String reason, UUID wanted, Duration timeout) {
    life.choose(address, reason);
    serverId = wanted;
    dialTimeout = timeout;
    attempt(
        () -> {
          ConnectOptions options = settings.connectOptions(address, timeout);
          id = home.manager().resolve(address, options, this::onEvent);
        });
  }

  @Override
  public void onNoEngine(RdmaException cause) {
    life.release(cause);
  }

  void awaitRequest() {
    attempt(this::admitCaller);
  }

  /** Answers a request that came to the listener with this id. */
  void accept(CmEvent.ConnectRequest request, UUID listenerId) {
    CmId requested = request.id();
    id = requested;
    serverId = listenerId;
    requested.onEvent(this::onEvent);
    attempt(
        () -> {
          Hello peer = life.tls.hear(request.parameters().privateData());
          requireServer(peer.serverId(), listenerId);
          if (!deadline.isSet()) {
            admitCaller();
          }
          life.tls.takePlace(home.commons().handshakes(), life.remote());
          endow(
              requested,
              () -> requested.accept(parameters(agree(requested, peer), peer.readDepth())));
        });
  }

  /** The accepting end's deadline runs already, and so may that of a close. */
  void onSecuring() {
    if (!deadline.isSet()) {
      deadline.set(settings.connectTimeout.toNanos());
    }
  }

  /** Announces the connection, and then passes on what has happened to it meanwhile. */
  void onEstablished(Runnable announce) {
    deadline.cancel();
    life.tls.leavePlace();
    if (choice != null) {
      choice.onEstablished(home.commons().choices());
      choice = null;
    }
    announce.run();
    if (closeAsked) {
      life.close();
    }
    if (disconnected) {
      life.onDisconnected(null);
    }
  }

  void close() {
    closeAsked = true;
    if (life.parts() == null) {
      life.release(null);
    } else {
      deadline.set(
          Closing.LINGER_NS); // The peer may be open already, and its first messages on their way.
    }
  }

  void disconnect() {
    if (id != null) {
      id.disconnect();
    }
  }

  boolean hasServerOf(Opening other) {
    return serverId.equals(other.serverId);
  }

  /**
   * Destroys the queue pair, runs {@code andThen}, whose control calls follow that, and frees the
   * rest.
   *
   * @param done is told in a later turn whether the device has let go of the connection's memory
   */
  void release(@Nullable RdmaException cause, Runnable andThen, Consumer<Boolean> done) {
    deadline.cancel();
    life.tls.leavePlace();
    disconnect();
    if (choice != null) {
      choice.cancel();
    }
    unwind(
        andThen,
        freed -> {
          try {
            closeId(cause);
          } finally {
            done.accept(freed);
          }
        });
  }

  private void admitCaller() {
    home.connections().admit(life);
    deadline.set(settings.connectTimeout.toNanos());
  }

  private void unwind(Runnable andThen, Consumer<Boolean> done) {
    Endowment held = endowment;
    if (held == null) {
      home.loop().driver().execute(() -> done.accept(true));
    } else {
      held.destroy(
          life.parts() != null,
          () -> {
            andThen.run();
            held.recycle(done);
          });
    }
    endowment = null;
  }

  private void closeId(@Nullable RdmaException cause) {
    if (id != null && id.state() == CmId.State.REQUESTED) {
      home.tally().connectionsRejected++;
      id.reject(
          Fault.encode(cause == null ? Causes.serverClosing() : cause, Handshake.MAX_REJECT_BYTES));
    }
    Teardown.close(id);
  }

  private void onEvent(CmEvent event) {
    if (!life.phase().isBefore(Phase.RELEASING) || !event.id().equals(id)) {
      return;
    }
    switch (event) {
      case CmEvent.Resolved(CmId resolved) ->
          attempt(() -> endow(resolved, () -> resolved.connect(parameters(hello(resolved), 255))));
      case CmEvent.Established(CmId established, ConnectParameters answer) -> {
        // The accepting side waits for the first send, before which iWARP lets it say nothing.
        if (!life.accepted) {
          attempt(() -> onAccepted(established, life.tls.hear(answer.privateData())));
        }
      }
      case CmEvent.Rejected(CmId _, byte[] fault) -> fail(Causes.rejected(life.remote(), fault));
      case CmEvent.Failed(CmId _, RdmaException cause) ->
          fail(settings.source.explain(life.remote(), cause));
      case CmEvent.Disconnected lost -> onDisconnected(lost.cause());
      case CmEvent.ConnectRequest _ -> {}
    }
  }

  private void onAccepted(CmId established, Hello peer) {
    requireServer(serverId, peer.serverId());
    serverId = peer.serverId();
    life.local = established.localAddress();
    agree(established, peer);
    life.onLinked();
  }

  private void onDisconnected(@Nullable RdmaException cause) {
    if (life.phase() != Phase.OPENING) {
      life.onDisconnected(cause);
      return;
    }
    // The peer's first sends may still wait to be polled, and with them its messages.
    disconnected = true;
    deadline.set(Closing.LINGER_NS);
  }

  private void endow(CmId ready, Runnable then) {
    life.local = ready.localAddress();
    Endowment made = home.devices().endow(ready, life::onBroken);
    endowment = made;
    made.create(
        failure -> {
          if (!made.equals(endowment)) {
            return; // That engine was passed over meanwhile, or the connection released.
          }
          attempt(
              () -> {
                if (failure != null) {
                  throw failure;
                }
                kit = made.activate();
                then.run();
              });
        });
  }

  /** Returns this end's hello. */
  private Hello agree(CmId on, Hello peer) {
    Hello own = hello(on);
    life.onAgreed(Objects.requireNonNull(kit), own, peer);
    return own;
  }

  private Hello hello(CmId on) {
    DeviceAttributes limits = on.device().attributes();
    return new Hello(
        Hello.VERSION,
        life.tls.features(Objects.requireNonNull(kit).features()),
        settings.window,
        settings.bufferBytes,
        (int) settings.heartbeatTimeout.toMillis(),
        settings.maxMessageBytes,
        settings.maxMessageBytes + Hello.HEADROOM_BYTES + Fragmenter.BESIDE_LONGEST_BYTES,
        Math.min(
            Operations.SLOTS, Math.min(limits.maxInitiatorDepth(), limits.maxResponderResources())),
        serverId);
  }

  /**
   * Credits see to it that a send finds a receive, so one that does not is never retried. Only
   * shared receives can run out for a moment: then the peer's adapter retries until they are back.
   */
  private ConnectParameters parameters(Hello own, int peerReadDepth) {
    int depth = Math.min(own.readDepth(), peerReadDepth);
    return ConnectParameters.defaults()
        .withPrivateData(life.tls.say(own))
        .withReadDepths(depth, depth)
        .withRetries(7)
        .withRnrRetries(own.sharesReceives() ? 7 : 0);
  }

  private void onDeadline() {
    if (life.phase() == Phase.FAULTING) {
      return; // It has a better cause, and a deadline of its own.
    }
    RdmaException cause =
        disconnected
            ? Causes.lost(life.remote(), false)
            : life.phase() != Phase.OPENING
                ? Causes.unsecured(life.remote(), settings.connectTimeout)
                : new RdmaException(
                    Reason.TIMED_OUT, life.remote() + " connected and then sent nothing");
    life.release(closeAsked ? null : cause);
  }

  private void attempt(Runnable step) {
    try {
      if (life.phase() == Phase.OPENING) {
        step.run();
      }
    } catch (RuntimeException | OutOfMemoryError e) {
      fail(RdmaException.of(e));
    }
  }

  /** Ends the set-up, unless there is another local port or another engine to try. */
  private void fail(RdmaException cause) {
    EngineChoice engines = choice;
    if (life.accepted
        || life.phase() != Phase.OPENING
        || life.parts() != null
        || cause.reason() == Reason.TLS_FAILED
        || cause.reason() == Reason.QUEUE_FULL) {
      life.release(cause);
    } else if (cause.reason() == Reason.ADDRESS_IN_USE && ++clashes < MOST_CLASHES) {
      startOver(() -> dial(life.remote(), life.engineReason(), serverId, dialTimeout));
    } else if (engines != null && engines.passOver(cause)) {
      startOver(engines::tryNext);
    } else {
      life.release(engines == null ? cause : engines.giveUp(cause));
    }
  }

  private void startOver(Runnable next) {
    CmId failed = id;
    id = null;
    unwind(
        () -> {},
        _ -> {
          Teardown.close(failed);
          attempt(next);
        });
  }

  private static void requireServer(UUID wanted, UUID actual) {
    if (!wanted.equals(Hello.ANY) && !wanted.equals(actual)) {
      throw new RdmaException(Reason.REJECTED, "This is not the server that was asked for");
    }
  }
}

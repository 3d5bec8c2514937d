package io.rrdma.transport;

import io.rrdma.cm.Address;
import io.rrdma.cm.CmEvent;
import io.rrdma.cm.CmId;
import io.rrdma.cm.ConnectOptions;
import io.rrdma.cm.ConnectParameters;
import io.rrdma.transport.flow.Fragmenter;
import io.rrdma.transport.flow.ReceiveWindow;
import io.rrdma.transport.frame.Fault;
import io.rrdma.transport.frame.Hello;
import io.rrdma.transport.loop.LoopTimer;
import io.rrdma.verbs.DeviceAttributes;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.engine.Handshake;
import java.time.Duration;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Sets a connection up through the connection manager, and holds what it got until the end. The
 * receives are posted before the connect or the accept.
 */
final class Opening {
  private final LoopConnection connection;
  private final Worker worker;
  private final LoopTimer deadline;
  private UUID serverId = Hello.ANY;
  private @Nullable CmId id;
  private @Nullable Endowment endowment;
  private @Nullable EngineChoice choice;
  private boolean disconnected;

  Opening(LoopConnection connection) {
    this.connection = connection;
    worker = connection.worker;
    deadline = worker.loop.timer(this::onDeadline);
  }

  void connect(Address address) {
    attempt(
        () -> {
          worker.admit(connection);
          if (address.scheme().isEmpty()) {
            choice = new EngineChoice(connection, address);
            choice.start();
          } else {
            dial(address, Hello.ANY, worker.settings.connectTimeout);
          }
        });
  }

  /**
   * Tries one engine.
   *
   * @param wanted the id that the listener must have, or {@link Hello#ANY}
   */
  void dial(Address address, UUID wanted, Duration timeout) {
    serverId = wanted;
    ConnectOptions options = ConnectOptions.defaults().withTimeout(timeout);
    attempt(() -> id = worker.manager.resolve(address, options, this::onEvent));
  }

  /** Answers a request that came to the listener with this id. */
  void accept(CmEvent.ConnectRequest request, UUID listenerId) {
    CmId requested = request.id();
    id = requested;
    serverId = listenerId;
    requested.onEvent(this::onEvent);
    attempt(
        () -> {
          Hello peer = Hello.decode(request.parameters().privateData());
          requireServer(peer.serverId(), listenerId);
          worker.admit(connection);
          deadline.set(worker.settings.connectTimeout.toNanos());
          endow(
              requested,
              made -> {
                Hello own = hello(requested);
                connection.agree(made.channel(connection, own, peer));
                requested.accept(parameters(own, peer.readDepth()));
              });
        });
  }

  void onEstablished() {
    deadline.cancel();
    if (choice != null) {
      choice.onEstablished();
      choice = null;
    }
  }

  void disconnect() {
    if (id != null) {
      id.disconnect();
    }
  }

  /** Ends the connection if the fault concerns it. A port or queue pair of 0 stands for all. */
  void onDeviceFault(DeviceContext device, int port, int queuePair, RdmaException cause) {
    if (id != null
        && endowment != null
        && endowment.device.equals(device)
        && (port == 0 || port == id.port())
        && (queuePair == 0 || endowment.hasQueuePair(queuePair))) {
      connection.closing.onBroken(cause);
    }
  }

  /** Destroys the queue pair, runs {@code andThen} in the same control call, and frees the rest. */
  void release(@Nullable RdmaException cause, Runnable andThen, Runnable done) {
    deadline.cancel();
    disconnect();
    if (choice != null) {
      choice.cancel();
    }
    Endowment held = endowment;
    connection.control.submit(
        held != null && held.device.blocks,
        () -> {
          if (held != null) {
            held.destroy();
          }
          andThen.run();
        },
        _ -> {
          try {
            closeId(cause);
          } finally {
            done.run();
            if (held != null) {
              held.recycle();
            }
          }
        });
  }

  /** Whether the device is known to have let go of the connection's buffers. */
  boolean isDestroyed() {
    return endowment == null || endowment.isDestroyed();
  }

  private void closeId(@Nullable RdmaException cause) {
    if (id == null) {
      return;
    }
    if (id.state() == CmId.State.REQUESTED) {
      worker.tally.connectionsRejected++;
      RdmaException why =
          cause == null ? new RdmaException(Reason.REJECTED, "The server is closing") : cause;
      id.reject(Fault.encode(why, Handshake.MAX_REJECT_BYTES));
    }
    id.close();
  }

  private void onEvent(CmEvent event) {
    if (!connection.phase.isBefore(Phase.RELEASING) || !event.id().equals(id)) {
      return;
    }
    switch (event) {
      case CmEvent.Resolved(CmId resolved) ->
          attempt(() -> endow(resolved, _ -> resolved.connect(parameters(hello(resolved), 255))));
      case CmEvent.Established(CmId established, ConnectParameters answer) -> {
        // The accepting side waits for the first send, before which iWARP lets it say nothing.
        if (!connection.accepted) {
          attempt(() -> onAccepted(established, Hello.decode(answer.privateData())));
        }
      }
      case CmEvent.Rejected(CmId _, byte[] fault) -> fail(rejection(fault));
      case CmEvent.Failed(CmId _, RdmaException cause) -> fail(cause);
      case CmEvent.Disconnected lost -> onDisconnected(lost.cause());
      case CmEvent.ConnectRequest _ -> {}
    }
  }

  private void onAccepted(CmId established, Hello peer) {
    requireServer(serverId, peer.serverId());
    serverId = peer.serverId();
    if (endowment != null) {
      connection.agree(endowment.channel(connection, hello(established), peer));
      connection.channel().speak();
      connection.onEstablished();
    }
  }

  private void onDisconnected(@Nullable RdmaException cause) {
    if (connection.phase != Phase.OPENING) {
      connection.closing.onDisconnected(cause);
      return;
    }
    // The peer's first sends may still wait to be polled, and with them its messages.
    disconnected = true;
    deadline.set(Closing.LINGER_NS);
  }

  /** Whether the two are opposite ends of connections to one listener. */
  boolean mayBePeerOf(Opening other) {
    return connection.accepted != other.connection.accepted && serverId.equals(other.serverId);
  }

  boolean wasDisconnected() {
    return disconnected;
  }

  private RdmaException rejection(byte[] fault) {
    Reason reason = Fault.reason(fault);
    return new RdmaException(
        reason == Reason.CONNECTION_LOST ? Reason.REJECTED : reason,
        connection.remoteAddress() + " rejected the connection: " + Fault.text(fault));
  }

  private void endow(CmId ready, Consumer<Endowment> then) {
    Endowment made = new Endowment(worker, worker.context(ready));
    endowment = made;
    connection.control.submit(
        made.device.blocks,
        () -> made.create(ready),
        failure -> {
          if (!made.equals(endowment)) {
            return; // That engine was passed over meanwhile.
          }
          if (failure != null) {
            fail(failure);
          } else if (connection.phase == Phase.OPENING) {
            attempt(
                () -> {
                  made.postReceives(connection.owner);
                  then.accept(made);
                });
          }
        });
  }

  private Hello hello(CmId on) {
    TransportSettings settings = worker.settings;
    DeviceAttributes limits = on.device().attributes();
    return new Hello(
        settings.window,
        settings.bufferBytes,
        (int) settings.heartbeatTimeout.toMillis(),
        settings.maxMessageBytes,
        settings.maxMessageBytes + Hello.HEADROOM_BYTES + Fragmenter.BESIDE_LONGEST_BYTES,
        Math.min(
            ReceiveWindow.OPERATION_SLOTS,
            Math.min(limits.maxInitiatorDepth(), limits.maxResponderResources())),
        serverId);
  }

  /**
   * Credits see to it that a send always finds a receive, so one that does not is never retried.
   */
  private static ConnectParameters parameters(Hello own, int peerReadDepth) {
    int depth = Math.min(own.readDepth(), peerReadDepth);
    return ConnectParameters.defaults()
        .withPrivateData(own.encode())
        .withReadDepths(depth, depth)
        .withRetries(7)
        .withRnrRetries(0);
  }

  private void onDeadline() {
    Address peer = connection.remoteAddress();
    connection.release(
        disconnected
            ? Causes.lost(peer, false)
            : new RdmaException(Reason.TIMED_OUT, peer + " connected and then sent nothing"));
  }

  private void attempt(Runnable step) {
    try {
      if (connection.phase == Phase.OPENING) {
        step.run();
      }
    } catch (RuntimeException | OutOfMemoryError e) {
      fail(Causes.typed(e));
    }
  }

  /** Ends the set-up, unless a bare address has another engine to try. */
  private void fail(RdmaException cause) {
    EngineChoice engines = choice;
    if (engines == null || connection.phase != Phase.OPENING || connection.hasAgreed()) {
      connection.release(cause);
    } else if (engines.passOver(cause)) {
      startOver(engines::tryNext);
    } else {
      connection.release(engines.giveUp(cause));
    }
  }

  private void startOver(Runnable next) {
    CmId failed = id;
    Endowment held = endowment;
    id = null;
    endowment = null;
    // A new generation, so that the old queue pair's flushes are not taken for the next one's.
    worker.connections.remove(connection.owner);
    connection.owner = worker.connections.add(connection);
    connection.control.submit(
        held != null && held.device.blocks,
        () -> {
          if (held != null) {
            held.destroy();
          }
        },
        _ -> {
          Teardown.close(failed);
          if (held != null) {
            held.recycle();
          }
          attempt(next);
        });
  }

  private static void requireServer(UUID wanted, UUID actual) {
    if (!wanted.equals(Hello.ANY) && !wanted.equals(actual)) {
      throw new RdmaException(Reason.REJECTED, "This is not the server that was asked for");
    }
  }
}

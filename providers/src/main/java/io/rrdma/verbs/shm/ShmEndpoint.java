package io.rrdma.verbs.shm;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.engine.Connector;
import io.rrdma.verbs.engine.Endpoint;
import io.rrdma.verbs.engine.Handshake;
import io.rrdma.verbs.engine.Location;
import io.rrdma.verbs.shm.SetUp.Step;
import io.rrdma.verbs.soft.SoftDevice;
import io.rrdma.verbs.soft.SoftEndpoint;
import io.rrdma.verbs.soft.SoftFault;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One end of a connection: request, accept, ready, and in the end a disconnect. */
final class ShmEndpoint extends SoftEndpoint implements ShmLink.Owner {
  private enum Phase {
    RESOLVED,
    CONNECTING,
    REQUESTED,
    ACCEPTED,
    ESTABLISHED,
    ENDED
  }

  private final Port port;
  private final Doorway doorway;
  private final String name;
  private final int number;
  private final Runnable onClosed;
  private Phase phase = Phase.RESOLVED;
  private @Nullable PeerPort peer;
  private @Nullable ShmLink link;
  private int remoteNumber;
  private Handshake own = SetUp.NO_HANDSHAKE;
  private @Nullable SetUp request;
  private boolean redirected;

  ShmEndpoint(
      Port port, Doorway doorway, SoftDevice device, String name, int number, Runnable onClosed) {
    super(device, new Location.Named(port.address.toString()), new Location.Named(name));
    this.port = port;
    this.doorway = doorway;
    this.name = name;
    this.number = number;
    this.onClosed = onClosed;
  }

  Endpoint resolve(Events events) {
    observe(events);
    if (reach(Names.find(port.directory, name))) {
      report(Events::onResolved);
    }
    return this;
  }

  /** Hands a peer's request to its listener. */
  void offer(ShmListener listener, PeerPort caller, int source, SetUp message) {
    phase = Phase.REQUESTED;
    peer = caller;
    remoteNumber = source;
    request = message;
    local = new Location.Named(name);
    remote = new Location.Named(caller.address.toString());
    port.driver.execute(
        () -> {
          if (listener.isOpen()) {
            listener.requests.accept(new Connector.Request(this, message.handshake()));
          } else {
            scheduler.locked(() -> end(SetUp.of(Step.NO_LISTENER)));
            close();
          }
        });
  }

  boolean uses(PeerPort carrier) {
    return carrier.equals(peer);
  }

  boolean answers(PeerPort carrier, int source) {
    return request != null && uses(carrier) && remoteNumber == source;
  }

  void onSetUp(int source, SetUp message) {
    if (message.step() == Step.DISCONNECT) {
      SoftFault fault = SetUp.fault(message.detail());
      lose(fault, fault == null ? null : fault.toException(true));
    } else if (phase == Phase.ACCEPTED && message.step() == Step.READY) {
      phase = Phase.ESTABLISHED;
      reportAccepted(own);
    } else if (phase == Phase.CONNECTING) {
      onAnswer(source, message);
    }
  }

  void onPeerClosed(@Nullable RdmaException cause) {
    boolean unanswered = phase == Phase.RESOLVED || phase == Phase.CONNECTING;
    lose(null, unanswered && cause == null ? Names.nobodyListens(port.directory, name) : cause);
  }

  @Override
  public void onStopped(@Nullable SoftFault fault) {
    if (phase != Phase.ENDED) {
      end(new SetUp(Step.DISCONNECT, "", 0, SetUp.code(fault), SetUp.NO_HANDSHAKE));
      report(events -> events.onDisconnected(fault == null ? null : fault.toException(false)));
    }
  }

  @Override
  public void connect(Handshake handshake) {
    try (var _ = scheduler.lock()) {
      if (phase == Phase.RESOLVED) {
        phase = Phase.CONNECTING;
        own = handshake;
        introduce(Step.REQUEST);
      }
    }
  }

  @Override
  public void accept(Handshake handshake) {
    try (var _ = scheduler.lock()) {
      own = handshake;
      if (phase == Phase.REQUESTED && establish(Objects.requireNonNull(request))) {
        phase = Phase.ACCEPTED;
        introduce(Step.ACCEPT);
      }
    }
  }

  @Override
  public void reject(byte[] privateData) {
    scheduler.locked(
        () ->
            end(new SetUp(Step.REJECT, "", 0, 0, SetUp.NO_HANDSHAKE.withPrivateData(privateData))));
  }

  @Override
  public void passTo(Connector.Binding share, Handshake asked) {
    scheduler.locked(() -> end(SetUp.redirectTo(((ShmListener) share).address)));
    close();
  }

  @Override
  public void disconnect() {
    try (var _ = scheduler.lock()) {
      if (phase == Phase.ACCEPTED || phase == Phase.ESTABLISHED) {
        onStopped(null);
      }
      failQueuePair(null);
    }
  }

  @Override
  public void close() {
    observe(null);
    try (var _ = scheduler.lock()) {
      end(SetUp.of(phase == Phase.REQUESTED ? Step.REJECT : Step.DISCONNECT));
      failQueuePair(null);
      onClosed.run();
    }
  }

  private void onAnswer(int source, SetUp answer) {
    switch (answer.step()) {
      case ACCEPT -> {
        remoteNumber = source;
        if (establish(answer)) {
          phase = Phase.ESTABLISHED;
          send(SetUp.of(Step.READY));
          report(events -> events.onEstablished(answer.handshake()));
        }
      }
      case REJECT -> {
        phase = Phase.ENDED;
        report(events -> events.onRejected(answer.handshake().privateData()));
      }
      case REDIRECT -> {
        redirected = true;
        if (reach(PortAddress.parse(answer.text()))) {
          introduce(Step.REDIRECTED_REQUEST);
        }
      }
      default -> {
        // A share that has just closed sends the caller back to the listener itself.
        PortAddress again = redirected ? Names.find(port.directory, name) : null;
        redirected = false;
        if (reach(again)) {
          introduce(Step.REQUEST);
        }
      }
    }
  }

  private boolean reach(@Nullable PortAddress listener) {
    RdmaException cause = Names.nobodyListens(port.directory, name);
    try {
      if (listener != null) {
        peer = doorway.peer(listener);
        return true;
      }
    } catch (RdmaException e) {
      if (e.reason() == Reason.UNREACHABLE) {
        port.workspace.sweepSoon();
      } else {
        cause = e;
      }
    }
    lose(null, cause);
    return false;
  }

  private void introduce(Step step) {
    send(new SetUp(step, name, queuePair().number, queuePair().scope, own));
  }

  private boolean establish(SetUp theirs) {
    var ends = new ShmLink.Ends(queuePair().number, theirs.queuePair(), theirs.detail(), 0);
    link = new ShmLink(Objects.requireNonNull(peer), queuePair(), ends, this);
    int depth = Math.min(own.initiatorDepth(), theirs.handshake().initiatorDepth());
    try {
      queuePair().establish(link, depth, own.responderResources(), theirs.handshake().rnrRetries());
      return true;
    } catch (RdmaException e) {
      end(SetUp.of(Step.DISCONNECT));
      link.stop(null);
      report(events -> events.onFailed(e));
      return false;
    }
  }

  /** Ends the connection by the peer's doing. */
  private void lose(@Nullable SoftFault fault, @Nullable RdmaException cause) {
    if (link != null) {
      link.deliverBacklog();
    }
    Phase was = phase;
    phase = Phase.ENDED;
    if (was == Phase.ACCEPTED || was == Phase.ESTABLISHED) {
      failQueuePair(fault);
      report(events -> events.onDisconnected(cause));
    } else if (was != Phase.ENDED) {
      RdmaException why =
          cause != null
              ? cause
              : new RdmaException(
                  Reason.CONNECTION_LOST, "The peer gave up the set-up of shm://" + name);
      report(events -> events.onFailed(why));
    }
  }

  /** Ends the connection, and tells a peer that knows of it. */
  private void end(SetUp last) {
    if (phase != Phase.ENDED && phase != Phase.RESOLVED) {
      send(last);
    }
    phase = Phase.ENDED;
  }

  private void send(SetUp message) {
    Objects.requireNonNull(peer)
        .notify(Layout.SET_UP, Layout.ends(remoteNumber, number), message.encode());
  }
}

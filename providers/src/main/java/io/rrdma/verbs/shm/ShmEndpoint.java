package io.rrdma.verbs.shm;

import io.rrdma.verbs.Device;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.engine.Connector;
import io.rrdma.verbs.engine.Endpoint;
import io.rrdma.verbs.engine.Handshake;
import io.rrdma.verbs.engine.Location;
import io.rrdma.verbs.shm.SetUp.Step;
import io.rrdma.verbs.soft.Fault;
import io.rrdma.verbs.soft.SoftQueuePair;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One end of a connection: request, accept, ready, and in the end a disconnect. */
final class ShmEndpoint implements Endpoint, Channel.Owner {
  private enum Phase {
    RESOLVED,
    CONNECTING,
    REQUESTED,
    ACCEPTED,
    ESTABLISHED,
    ENDED
  }

  private final Port port;
  private final String name;
  private final int number;
  private final Reports reports;
  private Phase phase = Phase.RESOLVED;
  private @Nullable Peer peer;
  private @Nullable SoftQueuePair queuePair;
  private int remote;
  private Handshake own = SetUp.NO_HANDSHAKE;
  private @Nullable SetUp request;
  private String remoteName;
  private boolean redirected;

  ShmEndpoint(Port port, String name) {
    this.port = port;
    this.name = name;
    remoteName = name;
    reports = new Reports(port);
    number = port.endpoints.table.freeNumber();
    port.endpoints.table.put(number, this);
  }

  void resolve(Events events) {
    reports.observe(events);
    if (reach(Names.find(port.directory, name))) {
      reports.add(Events::onResolved);
    }
  }

  /** Hands a peer's request to its listener. */
  void offer(Listener listener, Peer caller, int source, SetUp message) {
    phase = Phase.REQUESTED;
    peer = caller;
    remote = source;
    request = message;
    remoteName = caller.address.toString();
    port.driver.execute(
        () -> {
          if (listener.isOpen()) {
            listener.requests.accept(new Connector.Request(this, message.handshake()));
          } else {
            port.device.locked(() -> end(SetUp.of(Step.NO_LISTENER)));
            close();
          }
        });
  }

  boolean uses(Peer carrier) {
    return carrier.equals(peer);
  }

  boolean answers(Peer carrier, int source) {
    return request != null && uses(carrier) && remote == source;
  }

  void onSetUp(int source, SetUp message) {
    if (message.step() == Step.DISCONNECT) {
      Fault fault = SetUp.fault(message.detail());
      lose(fault, fault == null ? null : fault.toException(true));
    } else if (phase == Phase.ACCEPTED && message.step() == Step.READY) {
      phase = Phase.ESTABLISHED;
      Handshake agreed =
          new Handshake(new byte[0], own.initiatorDepth(), own.responderResources(), 0, 0);
      if (port.device.inAdapterTestMode()) {
        reports.addLate(events -> events.onEstablished(agreed));
      } else {
        reports.add(events -> events.onEstablished(agreed));
      }
    } else if (phase == Phase.CONNECTING) {
      onAnswer(source, message);
    }
  }

  void onPeerClosed(@Nullable RdmaException cause) {
    boolean unanswered = phase == Phase.RESOLVED || phase == Phase.CONNECTING;
    lose(null, unanswered && cause == null ? Names.nobodyListens(port.directory, name) : cause);
  }

  @Override
  public void onStopped(@Nullable Fault fault) {
    if (phase != Phase.ENDED) {
      end(new SetUp(Step.DISCONNECT, "", 0, SetUp.code(fault), SetUp.NO_HANDSHAKE));
      reports.add(events -> events.onDisconnected(fault == null ? null : fault.toException(false)));
    }
  }

  @Override
  public void observe(Events events) {
    reports.observe(events);
  }

  @Override
  public Device device() {
    return port.device;
  }

  @Override
  public int port() {
    return 1;
  }

  @Override
  public boolean controlCallsBlock() {
    return false;
  }

  @Override
  public Location local() {
    return new Location.Named(request != null ? name : port.address.toString());
  }

  @Override
  public Location remote() {
    return new Location.Named(remoteName);
  }

  @Override
  public QueuePair createQueuePair(ProtectionDomain domain, QueuePairConfig config) {
    return port.device.lockedGet(() -> queuePair = port.device.createQueuePair(domain, config));
  }

  @Override
  public void connect(Handshake handshake) {
    port.device.locked(
        () -> {
          if (phase == Phase.RESOLVED) {
            phase = Phase.CONNECTING;
            own = handshake;
            introduce(Step.REQUEST);
          }
        });
  }

  @Override
  public void accept(Handshake handshake) {
    port.device.locked(
        () -> {
          own = handshake;
          if (phase == Phase.REQUESTED && establish(Objects.requireNonNull(request))) {
            phase = Phase.ACCEPTED;
            introduce(Step.ACCEPT);
          }
        });
  }

  @Override
  public void reject(byte[] privateData) {
    port.device.locked(
        () -> end(new SetUp(Step.REJECT, "", 0, 0, new Handshake(privateData, 0, 0, 0, 0))));
  }

  @Override
  public void disconnect() {
    port.device.locked(
        () -> {
          if (phase == Phase.ACCEPTED || phase == Phase.ESTABLISHED) {
            onStopped(null);
          }
          failQueuePair(null);
        });
  }

  @Override
  public void close() {
    reports.observe(null);
    port.device.locked(
        () -> {
          end(SetUp.of(phase == Phase.REQUESTED ? Step.REJECT : Step.DISCONNECT));
          failQueuePair(null);
          port.endpoints.table.remove(number);
        });
  }

  private void onAnswer(int source, SetUp answer) {
    switch (answer.step()) {
      case ACCEPT -> {
        remote = source;
        if (establish(answer)) {
          phase = Phase.ESTABLISHED;
          send(SetUp.of(Step.READY));
          reports.add(events -> events.onEstablished(answer.handshake()));
        }
      }
      case REJECT -> {
        phase = Phase.ENDED;
        reports.add(events -> events.onRejected(answer.handshake().privateData()));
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
        peer = port.peer(listener);
        return true;
      }
    } catch (RdmaException e) {
      if (e.reason() == Reason.UNREACHABLE) {
        port.sweepSoon();
      } else {
        cause = e;
      }
    }
    lose(null, cause);
    return false;
  }

  private void introduce(Step step) {
    SoftQueuePair pair = Objects.requireNonNull(queuePair);
    send(new SetUp(step, name, pair.number(), pair.scope(), own));
  }

  private boolean establish(SetUp theirs) {
    SoftQueuePair pair = Objects.requireNonNull(queuePair);
    Peer carrier = Objects.requireNonNull(peer);
    Channel channel =
        new Channel(
            carrier,
            pair,
            new Channel.Ends(pair.number(), theirs.queuePair(), theirs.detail(), 0),
            this);
    int depth = Math.min(own.initiatorDepth(), theirs.handshake().initiatorDepth());
    try {
      pair.establish(channel, depth, own.responderResources(), theirs.handshake().rnrRetries());
    } catch (RdmaException e) {
      end(SetUp.of(Step.DISCONNECT));
      reports.add(events -> events.onFailed(e));
      return false;
    }
    carrier.channels.add(channel);
    return true;
  }

  /** Ends the connection by the peer's doing. */
  private void lose(@Nullable Fault fault, @Nullable RdmaException cause) {
    if (queuePair != null && queuePair.link() instanceof Channel channel) {
      channel.deliverBacklog();
    }
    Phase was = phase;
    phase = Phase.ENDED;
    if (was == Phase.ACCEPTED || was == Phase.ESTABLISHED) {
      failQueuePair(fault);
      reports.add(events -> events.onDisconnected(cause));
    } else if (was != Phase.ENDED) {
      RdmaException why =
          cause != null
              ? cause
              : new RdmaException(
                  Reason.CONNECTION_LOST, "The peer gave up the set-up of shm://" + name);
      reports.add(events -> events.onFailed(why));
    }
  }

  /** Ends the connection, and tells a peer that knows of it. */
  private void end(SetUp last) {
    if (phase != Phase.ENDED && phase != Phase.RESOLVED) {
      send(last);
    }
    phase = Phase.ENDED;
  }

  private void failQueuePair(@Nullable Fault reported) {
    if (queuePair != null) {
      queuePair.fail(reported);
    }
  }

  private void send(SetUp message) {
    message.send(Objects.requireNonNull(peer), remote, number);
  }
}

package io.rrdma.transport.connection;

import io.rrdma.cm.Address;
import io.rrdma.cm.CmEvent;
import io.rrdma.transport.Connection;
import io.rrdma.transport.ConnectionHandler;
import io.rrdma.transport.OfferResult;
import io.rrdma.transport.device.Endowment;
import io.rrdma.transport.flow.Tally;
import io.rrdma.transport.frame.Hello;
import io.rrdma.transport.loop.LoopTimer;
import io.rrdma.transport.seal.Securing;
import io.rrdma.transport.seal.TlsOffer;
import io.rrdma.transport.tls.Tls;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.driver.Driver;
import java.time.Duration;
import java.util.Objects;
import java.util.UUID;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Where a connection is in its life, and the steps that start and end its use. */
final class Lifecycle {
  final boolean accepted;
  final TlsOffer tls;
  volatile @Nullable Address local;
  private final Home home;
  private final Tally tally;
  private final Driver driver;
  private final ConnectionTable table;
  private final Callbacks callbacks;
  private final Opening opening;
  private final LoopTimer retry;
  private Phase phase = Phase.OPENING;
  private @Nullable Parts parts;
  private @Nullable Closing closing;
  private @Nullable Heartbeats heartbeats;

  /** The parts while the connection is open, so that an offer needs one check. */
  private @Nullable Parts openParts;

  private @Nullable RdmaException endedBy;

  /** Whether the application has accepted it, and so waits to hear how that ends. */
  private boolean invited;

  private boolean established;
  private boolean refusedEarly;
  private volatile boolean open;
  private volatile Address remote;
  private volatile String engineReason = "the address names it";

  Lifecycle(
      Home home,
      Tls wanted,
      Connection connection,
      ConnectionHandler handler,
      Address remote,
      boolean accepted) {
    this.home = home;
    this.remote = remote;
    this.accepted = accepted;
    tls = new TlsOffer(wanted, accepted, remote);
    tally = home.tally();
    driver = home.loop().driver();
    table = home.connections();
    callbacks = new Callbacks(connection, handler, tally, home.errors(), this::release);
    retry = home.loop().timer(this::letGo);
    opening = new Opening(this, home);
  }

  Phase phase() {
    return phase;
  }

  /** Null until the two ends have agreed. */
  @Nullable Parts parts() {
    return parts;
  }

  @Nullable Parts openParts() {
    return openParts;
  }

  boolean isOpen() {
    return open;
  }

  Address remote() {
    return remote;
  }

  String engineReason() {
    return engineReason;
  }

  long nowNs() {
    return driver.nowNs();
  }

  boolean mayBePeerOf(Lifecycle other) {
    return accepted != other.accepted && opening.hasServerOf(other.opening);
  }

  /** What a connection that is not open says to new work. */
  OfferResult refuse() {
    refusedEarly = true;
    return phase.isBefore(Phase.OPEN) ? OfferResult.BACK_PRESSURED : OfferResult.CLOSED;
  }

  void connect() {
    opening.connect(remote);
  }

  void accept(CmEvent.ConnectRequest request, UUID listenerId) {
    opening.accept(request, listenerId);
  }

  /** Takes its place before its request has come. Returns why it has ended, if it has. */
  @Nullable RdmaException awaitRequest() {
    opening.awaitRequest();
    return phase == Phase.OPENING
        ? null
        : Objects.requireNonNullElseGet(endedBy, Causes::serverClosing);
  }

  void invite() {
    invited = true;
  }

  /** Notes whether the listener that a client has called has a bare address. */
  void onCalled(boolean bare) {
    if (bare) {
      engineReason = "the client chose it";
    }
  }

  void allowSilence(Duration timeout) {
    Objects.requireNonNull(heartbeats).allowSilence(timeout);
  }

  /** Records which engine a bare address led to. */
  void choose(Address address, String reason) {
    remote = address;
    engineReason = reason;
  }

  /** Builds the parts. The connecting end is to speak first. */
  void onAgreed(Endowment.Kit kit, Hello own, Hello peer) {
    Closing closer = new Closing(this, home);
    Parts made = Parts.of(home, kit, own, peer, callbacks, closer, tls, remote);
    Channel channel = new Channel(this, closer, callbacks, tally, made);
    heartbeats = new Heartbeats(home.loop(), made, own, peer, made.speaker()::speak, closer);
    closer.attach(made, channel::readKept);
    made.agenda().assign(channel);
    closing = closer;
    parts = made;
    if (!accepted) {
      made.speaker().speak();
    }
  }

  /** Sends can cross now. */
  void onLinked() {
    Securing securing = Objects.requireNonNull(parts).securing();
    if (securing == null) {
      onEstablished();
    } else {
      enter(Phase.SECURING);
      opening.onSecuring();
      securing.start();
    }
  }

  /** A peer that has left meanwhile may still have sent messages, so it is announced as well. */
  void onEstablished() {
    established = true;
    if (phase.isBefore(Phase.OPEN)) {
      enter(Phase.OPEN);
    }
    Objects.requireNonNull(heartbeats).start();
    tally.connectionsOpened++;
    FlightEvents.onChange(remote, "opened", null);
    if (refusedEarly && parts != null) {
      parts.agenda().answer(false);
      parts.agenda().onRoomMade();
    }
    opening.onEstablished(callbacks::onConnected);
  }

  void enter(Phase next) {
    phase = next;
    open = next == Phase.OPEN;
    openParts = open ? parts : null;
  }

  void close() {
    if (!established && phase.isBefore(Phase.RELEASING)) {
      opening.close();
    } else if (closing != null) {
      closing.close();
    }
  }

  void abort(RdmaException cause) {
    endBy(cause, Closing::abort);
  }

  void onBroken(RdmaException cause) {
    endBy(cause, Closing::onBroken);
  }

  void onDisconnected(@Nullable RdmaException cause) {
    Objects.requireNonNull(closing).onDisconnected(cause);
  }

  void disconnect() {
    opening.disconnect();
  }

  /** Ends everything from our own records, since a device may drop its flushes. */
  void release(@Nullable RdmaException cause) {
    if (phase.isBefore(Phase.RELEASING)) {
      enter(Phase.RELEASING);
      endedBy = cause;
      letGo();
    }
  }

  @Override
  public String toString() {
    return (accepted ? "from " : "to ") + remote + " " + phase + (parts == null ? "" : " " + parts);
  }

  /** This needs a little heap. If there is none, it is done again until there is. */
  private void letGo() {
    try {
      if (parts != null && closing != null && heartbeats != null) {
        closing.cancel();
        heartbeats.stop();
        parts.agenda().assign(null);
        parts.inbound().stop();
        parts.outbound().abandon();
        parts.operations().closeSinks();
      }
      opening.release(endedBy, parts == null ? () -> {} : parts.grants()::close, this::onReleased);
    } catch (OutOfMemoryError full) {
      retry.set(Parts.HEAP_RETRY_NS);
    }
  }

  private void endBy(RdmaException cause, BiConsumer<Closing, RdmaException> step) {
    if (closing == null) {
      release(cause);
    } else {
      step.accept(closing, cause);
    }
  }

  /** {@code freed} is whether the device is known to have let go of the connection's memory. */
  private void onReleased(boolean freed) {
    RdmaException cause = endedBy;
    if (parts != null) {
      parts.reassembler().clear();
      if (parts.extension() != null) {
        parts.extension().close();
      }
      if (freed) {
        parts.link().close();
      }
      if (cause != null) {
        parts.operations().failAll(cause, freed);
      }
    }
    enter(Phase.CLOSED);
    if (cause != null) {
      tally.connectionsFailed++;
    }
    table.dismiss(this);
    FlightEvents.onChange(remote, "closed", cause);
    if (established || invited || !accepted) {
      callbacks.onClosed(cause);
    } else if (cause != null && (tls.isWanted() || cause.reason() == Reason.TLS_FAILED)) {
      // No handler hears of it. One that had no parts has been counted with its rejection.
      tally.connectionsRejected += parts == null ? 0 : 1;
      String text =
          parts == null ? remote + ": " + cause.getMessage() : String.valueOf(cause.getMessage());
      home.errors()
          .reportBriefly(
              "A client got no TLS connection", new RdmaException(cause.reason(), text, cause));
    }
  }
}

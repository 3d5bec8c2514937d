package io.rrdma.transport;

import io.rrdma.cm.Address;
import io.rrdma.transport.flow.Credits;
import io.rrdma.transport.flow.Express;
import io.rrdma.transport.flow.Fragmenter;
import io.rrdma.transport.flow.FrameReader;
import io.rrdma.transport.flow.Reassembler;
import io.rrdma.transport.flow.ReceiveWindow;
import io.rrdma.transport.flow.SendQueue;
import io.rrdma.transport.flow.WorkId;
import io.rrdma.transport.frame.Frames;
import io.rrdma.transport.frame.Hello;
import io.rrdma.transport.loop.Flushable;
import io.rrdma.transport.loop.Loop;
import io.rrdma.transport.loop.LoopTimer;
import io.rrdma.verbs.Completion;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.RdmaException;
import org.jspecify.annotations.Nullable;

/** The data path of a connection whose two ends have agreed: completions in, work requests out. */
final class Channel implements Flushable {
  private static final long HEAP_RETRY_NS = 2_000_000;

  final long owner;
  final DeviceContext device;
  final Endowment endowment;
  final QueuePair queuePair;
  final ReceiveWindow receives;
  final SendQueue sends;
  final Fragmenter fragmenter;
  final Outbound outbound;
  final Reassembler reassembler;
  final FrameReader reader;
  final Operations operations;
  final Heartbeats heartbeats;

  private final LoopConnection connection;
  private final Loop loop;
  private final Credits credits;
  private final Express express;

  /** What was thrown in the middle of a step, until the connection has been failed for it. */
  private @Nullable Throwable thrown;

  private boolean listed;
  private boolean blocked;
  private boolean roomMade;
  private boolean mustSpeak;
  private boolean stalled;
  private long stalledSinceNs;

  Channel(
      LoopConnection connection,
      Endowment endowment,
      QueuePair queuePair,
      ReceiveWindow receives,
      Hello own,
      Hello peer) {
    this.connection = connection;
    this.endowment = endowment;
    device = endowment.device;
    this.queuePair = queuePair;
    this.receives = receives;
    Worker worker = connection.worker;
    owner = connection.owner;
    loop = worker.loop;
    credits = new Credits(own.window(), peer.window());
    sends =
        new SendQueue(
            endowment.memory.pool,
            credits,
            queuePair,
            receives,
            worker.sendRequests,
            connection.owner,
            own.window(),
            Math.min(own.bufferBytes(), peer.bufferBytes()),
            this::onRoomMade);
    int maxMessageBytes = Math.min(own.maxMessageBytes(), peer.maxMessageBytes());
    Address address = connection.remoteAddress();
    LoopTimer retry = loop.timer(this::onRoomMade);
    fragmenter =
        new Fragmenter(
            sends,
            worker.largeMessages,
            peer.budgetBytes(),
            worker.shared.unsent.hostPart(address),
            () -> {
              if (!retry.isSet()) {
                retry.set(HEAP_RETRY_NS);
              }
            });
    express = new Express(sends, credits, queuePair);
    outbound = new Outbound(connection, this, sends, express, fragmenter, maxMessageBytes);
    Inbound inbound = new Inbound(connection);
    reassembler =
        new Reassembler(
            inbound,
            worker.largeMessages,
            worker.shared.arriving.hostPart(address),
            worker.shared.arriving.limit(),
            maxMessageBytes + Hello.HEADROOM_BYTES,
            own.budgetBytes());
    reader = new FrameReader(inbound, credits, reassembler);
    operations =
        new Operations(
            connection,
            endowment,
            queuePair,
            receives,
            sends,
            Math.min(own.readDepth(), peer.readDepth()));
    heartbeats =
        new Heartbeats(
            connection, reassembler, own.heartbeatTimeoutMs(), peer.heartbeatTimeoutMs());
  }

  /** Notes whether something was taken, to flush it or to report when it may be tried again. */
  OfferResult answer(boolean accepted) {
    if (!accepted) {
      blocked = true;
      return OfferResult.BACK_PRESSURED;
    }
    flushLater();
    return OfferResult.ACCEPTED;
  }

  void flushLater() {
    if (!listed) {
      loop.flushLater(this);
      listed = true;
    }
  }

  /** Sends something in this turn if a credit allows, so that the peer hears from this end. */
  void speak() {
    mustSpeak = true;
    flushLater();
  }

  void postNow() {
    try {
      if (sends.post() > 0) {
        heartbeats.onSpoke();
      }
    } catch (RdmaException e) {
      connection.closing.onBroken(e);
    }
  }

  void onRoomMade() {
    roomMade = true;
    flushLater();
  }

  /** Returns whether the completion was traffic. */
  boolean onCompletion(long id, Completion.Status status, int length) {
    try {
      return dispatch(id, status, length);
    } catch (RuntimeException | Error e) {
      onThrown(e);
      return false;
    }
  }

  /**
   * Frames may have been lost, so none is read or sent after this. Failing the connection needs
   * heap, of which there may be none now: each flush tries that.
   */
  private void onThrown(Throwable error) {
    thrown = thrown == null ? error : thrown;
    reader.stop();
    flushLater();
  }

  private boolean dispatch(long id, Completion.Status status, int length) {
    int kind = WorkId.kind(id);
    if (status != Completion.Status.SUCCESS) {
      onError(kind, WorkId.slot(id), status);
      return false;
    }
    return switch (kind) {
      case WorkId.RECEIVE -> onReceived(WorkId.slot(id), length);
      case WorkId.SEND -> {
        sends.onSendCompleted();
        if (blocked || !fragmenter.isEmpty() || connection.phase != Phase.OPEN) {
          outbound.shareFreedBuffer();
          onRoomMade();
        }
        yield true;
      }
      case WorkId.CREDITS -> {
        sends.onCreditsCompleted();
        flushLater();
        yield false;
      }
      default -> {
        onRoomMade();
        operations.onCompleted(WorkId.slot(id));
        yield true;
      }
    };
  }

  @Override
  public boolean flush() {
    try {
      return produceAndPost();
    } catch (RuntimeException | Error e) {
      onThrown(e);
      return false;
    }
  }

  private boolean produceAndPost() {
    boolean traffic = false;
    try {
      outbound.endClaim();
      if (thrown != null) {
        connection.closing.onThrown(thrown);
        thrown = null;
      }
      if (connection.phase != Phase.OPEN || roomMade || !fragmenter.isEmpty()) {
        produce();
      }
    } finally {
      listed = false;
      outbound.endTurn();
    }
    try {
      if (connection.phase.posts()) {
        traffic = post();
      }
    } catch (RdmaException e) {
      connection.closing.onBroken(e);
    }
    return traffic;
  }

  /** Whether the device has handed back every work request. */
  boolean isFlushed() {
    return receives.posted() + sends.inFlight() + operations.inFlight() == 0;
  }

  @Override
  public String toString() {
    return credits + " " + sends + " " + fragmenter + " " + reassembler + " " + operations;
  }

  /** Fills the buffers that have come free, with the application's messages first. */
  private void produce() {
    boolean writable = roomMade && blocked && connection.phase == Phase.OPEN;
    roomMade = false;
    if (writable) {
      blocked = false;
      connection.callbacks.onWritable();
      outbound.endClaim();
    }
    fragmenter.pump(Integer.MAX_VALUE);
    if (connection.phase != Phase.OPEN) {
      connection.closing.advance(this);
    }
  }

  /** Replies go first, and only then are receives reposted. */
  private boolean post() {
    boolean traffic = operations.post();
    boolean spoke = sends.post() > 0 || express.hasSent();
    int received = receives.repost();
    if (received > 0) {
      credits.onReposted(received);
      heartbeats.onHeard();
    }
    spoke |= sends.hasUnposted() && sends.post() > 0;
    traffic |= spoke;
    if (credits.mustReturn() || (mustSpeak && !spoke)) {
      spoke |= sends.postCredits();
    }
    if (spoke) {
      mustSpeak = false;
      heartbeats.onSpoke();
    }
    if (stalled != (sends.hasUnposted() && !credits.canSend())) {
      toggleStall();
    }
    express.endTurn(fragmenter.isEmpty());
    return traffic;
  }

  private void toggleStall() {
    stalled = !stalled;
    long nowNs = loop.driver().nowNs();
    if (stalled) {
      connection.worker.tally.creditStalls++;
      stalledSinceNs = nowNs;
    } else {
      FlightEvents.onStallEnded(connection, nowNs - stalledSinceNs);
    }
  }

  private boolean onReceived(int slot, int length) {
    int offset = receives.onCompleted(slot);
    if (connection.phase == Phase.OPENING) {
      connection.onEstablished();
    }
    try {
      reader.read(receives.bytes(), offset, length);
    } catch (RdmaException violation) {
      connection.closing.onViolation(violation);
    }
    flushLater();
    return Frames.hasContent(receives.bytes(), offset, length);
  }

  private void onError(int kind, int slot, Completion.Status status) {
    switch (kind) {
      case WorkId.RECEIVE -> {
        receives.onCompleted(slot);
        reader.stop(); // What a device still completes after this would follow a gap.
      }
      case WorkId.SEND -> sends.onSendCompleted();
      case WorkId.CREDITS -> sends.onCreditsCompleted();
      default -> operations.onError(slot);
    }
    if (status == Completion.Status.FLUSHED) {
      connection.closing.onFlushed();
    } else {
      connection.closing.onBroken(Causes.of(status, kind, connection.remoteAddress()));
    }
    flushLater();
  }
}

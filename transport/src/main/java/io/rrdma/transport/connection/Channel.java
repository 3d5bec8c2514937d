package io.rrdma.transport.connection;

import io.rrdma.transport.flow.Credits;
import io.rrdma.transport.flow.Inbound;
import io.rrdma.transport.flow.Outbound;
import io.rrdma.transport.flow.SendQueue;
import io.rrdma.transport.flow.Tally;
import io.rrdma.transport.link.Link;
import io.rrdma.transport.memory.Operations;
import io.rrdma.transport.poll.Agenda;
import io.rrdma.transport.poll.WorkId;
import io.rrdma.transport.seal.Securing;
import io.rrdma.verbs.Completion;
import io.rrdma.verbs.RdmaException;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** A connection's part of each turn: it takes the completions, and at the end posts what is due. */
final class Channel implements Agenda.Work {
  private final Lifecycle life;
  private final Closing closing;
  private final Callbacks callbacks;
  private final Tally tally;
  private final Agenda agenda;
  private final Link link;
  private final Credits credits;
  private final SendQueue sends;
  private final Outbound outbound;
  private final Inbound inbound;
  private final Operations operations;
  private final Speaker speaker;
  private final @Nullable Extension extension;
  private final @Nullable Securing securing;

  /** What was thrown in the middle of a step, until the connection has been failed for it. */
  private @Nullable Throwable thrown;

  private long sendsAtLastFlush;
  private boolean stalled;
  private long stalledSinceNs;

  Channel(Lifecycle life, Closing closing, Callbacks callbacks, Tally tally, Parts parts) {
    this.life = life;
    this.closing = closing;
    this.callbacks = callbacks;
    this.tally = tally;
    agenda = parts.agenda();
    link = parts.link();
    credits = parts.credits();
    sends = parts.sends();
    outbound = parts.outbound();
    inbound = parts.inbound();
    operations = parts.operations();
    speaker = parts.speaker();
    extension = parts.extension();
    securing = parts.securing();
  }

  @Override
  public boolean onCompletion(
      long id, Completion.Status status, int immediate, int length, int queuePair) {
    try {
      if (status != Completion.Status.SUCCESS) {
        onError(id, status);
        return false;
      }
      return WorkId.kind(id) == WorkId.RECEIVE
          ? onReceived(link.onReceived(id, immediate), length)
          : onDone(id);
    } catch (RuntimeException | Error e) {
      onThrown(e);
      return false;
    }
  }

  @Override
  public boolean flush() {
    try {
      produce();
      return life.phase().posts() && post();
    } catch (RuntimeException | Error e) {
      onThrown(e);
      return false;
    }
  }

  /** Delivers what has waited during a pause, which has ended. */
  void readKept() {
    try {
      inbound.readKept();
    } catch (RdmaException violation) {
      closing.onViolation(violation);
    }
  }

  private boolean onReceived(int offset, int length) {
    if (life.phase() == Phase.OPENING) {
      life.onLinked();
    }
    try {
      UnsafeBuffer send = link.received();
      if (securing != null) {
        return securing.read(send, offset, length);
      }
      // Not by way of read: a handler that answers is near the depth to which the JIT inlines.
      inbound.readHeader(send, offset, length);
      return inbound.readBody(send, offset, length);
    } catch (RdmaException violation) {
      closing.onViolation(violation);
      return false;
    } finally {
      agenda.flushLater();
    }
  }

  private boolean onDone(long id) {
    if (WorkId.kind(id) == WorkId.OPERATION) {
      agenda.onRoomMade();
      operations.onCompleted(WorkId.slot(id));
      return true;
    }
    link.onSent(id);
    shareFreedRoom();
    boolean urgent = WorkId.kind(id) == WorkId.URGENT;
    if (urgent) {
      agenda.flushLater();
    }
    return !urgent;
  }

  private void shareFreedRoom() {
    int freed = link.countFreed();
    if (freed > 0
        && (agenda.hasRefused() || outbound.hasLargeMessages() || life.phase() != Phase.OPEN)) {
      outbound.share(freed);
      agenda.onRoomMade();
    }
  }

  private void onError(long id, Completion.Status status) {
    int kind = WorkId.kind(id);
    switch (kind) {
      case WorkId.RECEIVE -> {
        link.onReceiveFailed();
        inbound.forbidPauses();
        readKept();
        inbound.stop(); // What a device still completes after this would follow a gap.
      }
      case WorkId.OPERATION -> operations.onError(WorkId.slot(id));
      default -> link.onSent(id);
    }
    if (status == Completion.Status.FLUSHED) {
      closing.onFlushed();
    } else {
      closing.onBroken(Causes.of(status, kind, life.remote()));
    }
    agenda.flushLater();
  }

  /**
   * Frames may have been lost, so none is read or sent after this. Failing the connection needs
   * heap, of which there may be none now: each flush tries that.
   */
  private void onThrown(Throwable error) {
    thrown = thrown == null ? error : thrown;
    inbound.stop();
    agenda.flushLater();
  }

  /** Fills the room that has come free, with the application's messages first. */
  private void produce() {
    outbound.settle();
    if (thrown != null) {
      closing.onThrown(thrown);
      thrown = null;
    }
    if (inbound.isBehind()) {
      readKept();
      outbound.settle();
    }
    if (extension != null) {
      extension.beforeProducing();
    }
    if (agenda.becameWritable() && life.phase() == Phase.OPEN) {
      callbacks.onWritable();
    }
    outbound.pump();
    if (life.phase() != Phase.OPEN) {
      closing.advance();
    }
  }

  /** Replies go first, since someone waits for them. Returns whether there was traffic. */
  private boolean post() {
    try {
      sends.post();
      boolean operated = life.phase() != Phase.FAULTING && operations.post();
      credits.onReleased(link.release());
      if (extension != null) {
        extension.afterPosting(inbound);
      }
      if (sends.hasUnposted() && life.phase().posts()) {
        outbound.settle();
        sends.post();
      }
      boolean spoke = credits.sends() != sendsAtLastFlush;
      if (securing != null) {
        securing.voice.post();
      }
      if (credits.mustReturn() || speaker.isOwing()) {
        sends.postEmpty();
      }
      shareFreedRoom();
      sendsAtLastFlush = credits.sends();
      if (stalled != sends.lacksCredits()) {
        toggleStall();
      }
      if (stalled) {
        credits.onStalled();
      }
      return operated || spoke;
    } catch (RdmaException e) {
      closing.onBroken(e);
      return false;
    }
  }

  private void toggleStall() {
    stalled = !stalled;
    if (stalled) {
      tally.creditStalls++;
      stalledSinceNs = life.nowNs();
    } else {
      FlightEvents.onStallEnded(life.remote(), life.nowNs() - stalledSinceNs);
    }
  }
}

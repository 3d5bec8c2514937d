package io.rrdma.verbs.soft;

import io.rrdma.verbs.Capability;
import io.rrdma.verbs.Completion.Status;
import io.rrdma.verbs.DeviceEvent;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePair.State;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.engine.SharedRing;
import org.jspecify.annotations.Nullable;

/**
 * A queue pair as its link sees it: its queues, its state, and how it fails. The application sees
 * the {@link SoftQueuePair}. Needs the device's lock.
 */
public final class QueuePairContext {
  public final int number;
  public final QueuePair.Type type;
  public final SoftInlet inlet;

  /** Names the protection domain, as {@link Fabric#onReadable} does. */
  public final int scope;

  State state = State.RESET;
  boolean closed;

  /** What the application has been granted, which the link must provide. */
  SharedRing.@Nullable Terms terms;

  volatile SoftLink.@Nullable LentRing ring;

  private final DeviceCore core;
  private final SoftSendQueue sends;
  private final ReceiveFiller receiver;
  private final Responses responses = new Responses();
  private final Transmitter transmitter;
  private int rnrRetries;
  private boolean flushWithheld;

  QueuePairContext(
      DeviceCore core,
      DomainScope domain,
      QueuePair.Type type,
      SoftSendQueue sends,
      ReceiveFiller receiver) {
    this.core = core;
    this.type = type;
    this.sends = sends;
    this.receiver = receiver;
    number = receiver.queuePair;
    scope = domain.remote();
    transmitter = new Transmitter(core, domain, sends, responses, this::abort);
    inlet =
        new SoftInlet(
            type, core.regions, domain, receiver, sends, responses, transmitter, this::abort);
  }

  /** Connects a connection manager's queue pair, from {@code INIT} to {@code READY_TO_SEND}. */
  public void establish(SoftLink link, int initiatorDepth, int responderResources, int rnrRetries) {
    if (closed) {
      throw new RdmaException(Reason.CLOSED, "The queue pair is closed");
    }
    SoftTransitions.expect(state, State.INIT, State.READY_TO_SEND);
    startReceiving(link, Math.clamp(responderResources, 0, SoftLimits.MAX_READS));
    startSending(Math.clamp(initiatorDepth, 0, SoftLimits.MAX_READS), rnrRetries);
    if (terms != null) {
      ring = link.lend(terms, receiver.completions);
    }
  }

  /** The Q_Key of a {@code UD} queue pair. */
  public int queueKey() {
    return inlet.queueKey;
  }

  /** How often this queue pair's sends are repeated when they find no receive; 7 is for ever. */
  public int rnrRetries() {
    return rnrRetries;
  }

  /** Whether a request has not yet been taken whole by the link. */
  public boolean hasUnsentRequests() {
    return sends.hasUnsent();
  }

  /** Whether a request has not yet completed. */
  public boolean hasUnfinishedRequests() {
    return !sends.isIdle();
  }

  /** Tells the queue pair that its link has room again. */
  public void resume() {
    transmitter.resume();
  }

  /**
   * Completes the oldest request whose source the link {@linkplain SoftMessage#borrow borrowed}.
   */
  public void onSourceReturned() {
    if (transmitter.isConnected()) {
      sends.onReturned();
      transmitter.pump();
    }
  }

  /**
   * Moves the queue pair to {@code ERROR} on the link's behalf, unless it is there or closed.
   *
   * @param reported the fault that the peer reported, which the oldest unfinished request then
   *     shows; null for a disconnect, which only flushes
   */
  public void fail(@Nullable SoftFault reported) {
    if (state != State.ERROR && state != State.RESET) {
      if (reported != null && !sends.failOldest(reported.status())) {
        core.raise(DeviceEvent.Type.QP_FATAL, number);
      }
      enterError(null);
    }
  }

  void initialise(int remoteRights) {
    inlet.rights = remoteRights;
    state = State.INIT;
  }

  void startDatagrams(SoftLink link, int queueKey) {
    inlet.queueKey = queueKey;
    startReceiving(link, 0);
    startSending(0, 0);
  }

  void startReceiving(SoftLink link, int responderResources) {
    responses.reset(responderResources);
    transmitter.connect(link);
    inlet.reset();
    state = State.READY_TO_RECEIVE;
  }

  void startSending(int initiatorDepth, int rnrRetries) {
    sends.initiatorDepth = initiatorDepth;
    this.rnrRetries = rnrRetries;
    state = State.READY_TO_SEND;
  }

  /** Whether the link, if there is one, has a capability. Any thread may call. */
  boolean linkSupports(Capability capability) {
    SoftLink link = transmitter.link;
    return link == null || link.supports(capability);
  }

  /** Whether a read or an atomic could ever leave, or else would be flushed. */
  boolean mayRead() {
    return sends.initiatorDepth > 0 || !transmitter.isConnected();
  }

  /** Sends the requests that are staged, or flushes them. */
  void commit(boolean single) {
    sends.commit();
    if (state == State.READY_TO_SEND) {
      transmitter.ring(single);
    }
    flushLatePosts();
  }

  /** In the adapter test mode, as on siw, what is posted after the flush never completes. */
  void flushLatePosts() {
    if (state == State.ERROR && core.liberties == null) {
      flush();
    }
  }

  /** Has receives complete in the name of an XRC receiver. */
  void reportAs(int receiverNumber) {
    receiver.queuePair = receiverNumber;
  }

  void onOverrun(SoftCompletionQueue queue) {
    if (transmitter.isConnected()
        && (queue.equals(sends.completions) || queue.equals(receiver.completions))) {
      abort(SoftFault.COMPLETIONS_OVERRUN, true);
    }
  }

  void reset() {
    state = State.RESET;
    flushWithheld = false;
    transmitter.disconnect(null);
    sends.completions.purge(number);
    receiver.completions.purge(number);
    sends.clear();
    receiver.clear();
    terms = null;
    if (ring != null) {
      ring.recall();
    }
  }

  private void abort(SoftFault fault, boolean raiseEvent) {
    if (raiseEvent) {
      core.raise(fault.event(), receiver.queuePair);
    }
    enterError(fault);
  }

  private void enterError(@Nullable SoftFault fault) {
    state = State.ERROR;
    if (core.liberties == null) {
      flush();
    } else {
      sends.completions.reveal();
      receiver.completions.reveal();
      flushWithheld = true;
      core.scheduler.later(AdapterLiberties.FLUSH_DELAY_NS, this::flushIfWithheld);
    }
    if (terms != null) {
      int flushed = SoftCompletion.RECEIVED | SoftCompletion.outcome(Status.FLUSHED);
      receiver.completions.add(terms.id(), flushed, 0, number, null, 0, 0, 0);
    }
    if (receiver.shared && receiver.queuePair == number) {
      core.raise(DeviceEvent.Type.QP_LAST_WQE_REACHED, number);
    }
    transmitter.disconnect(fault);
  }

  private void flushIfWithheld() {
    if (flushWithheld) {
      flushWithheld = false;
      flush();
    }
  }

  private void flush() {
    sends.flush();
    receiver.flush();
  }
}

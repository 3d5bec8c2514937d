package io.rrdma.verbs.soft;

import io.rrdma.verbs.Capability;
import io.rrdma.verbs.Completion;
import io.rrdma.verbs.DeviceEvent;
import io.rrdma.verbs.Gid;
import io.rrdma.verbs.PostException;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.ReceiveRequest;
import io.rrdma.verbs.SendBatch;
import io.rrdma.verbs.SendRequest;
import io.rrdma.verbs.Transition;
import io.rrdma.verbs.engine.SharedRing;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A queue pair and its states. The methods that only links use need the device's lock. */
public final class SoftQueuePair implements QueuePair, SharedRing.Source {
  final SoftDevice device;
  final SoftDomain domain;
  final SendQueue sends;
  final Transmitter transmitter;
  final int maxInlineBytes;
  @Nullable Link link;
  private final QueuePairConfig config;
  private final int number;
  private final Receiver receiver;
  private final Responses responses;
  private final Inbound inbound;
  private final QueueMemory memory;
  private final SoftBatch batch;
  private final @Nullable SoftSharedQueue shared;
  private final List<Gid> groups = new ArrayList<>(0);
  private SharedRing.@Nullable Terms terms;
  private volatile @Nullable LentRing ring;
  private State state = State.RESET;
  private int rnrRetries;
  private boolean flushWithheld;
  private boolean closed;

  SoftQueuePair(SoftDomain domain, QueuePairConfig asked, int number) {
    this.domain = domain;
    this.number = number;
    device = domain.device();
    boolean ownReceives = asked.sharedReceives() == null && asked.type() != Type.XRC_SEND;
    config =
        asked
            .withMaxSegments(Math.max(1, asked.maxSegments()))
            .withDepths(asked.sendDepth(), ownReceives ? asked.receiveDepth() : 0);
    maxInlineBytes = config.maxInlineBytes();
    var sendCompletions = SoftCompletionQueue.of(device, config.sendCompletions());
    var receiveCompletions = SoftCompletionQueue.of(device, config.receiveCompletions());
    shared = SoftSharedQueue.of(device, config);
    SendSlots slots = new SendSlots(config);
    sends = new SendQueue(this, sendCompletions, slots);
    ReceiveQueue receives = new ReceiveQueue(domain, config.receiveDepth(), config.maxSegments());
    memory = new QueueMemory(domain, config, sends, slots, receives);
    receiver =
        new Receiver(
            number, shared == null ? receives : shared.queue, receiveCompletions, shared != null);
    responses = new Responses(this);
    transmitter = new Transmitter(this, sends, responses);
    inbound = new Inbound(this, receiver, responses);
    batch = new SoftBatch(this);
    countUse(1);
  }

  /** Connects a connection manager's queue pair, from {@code INIT} to {@code READY_TO_SEND}. */
  public void establish(Link link, int initiatorDepth, int responderResources, int rnrRetries) {
    Checks.open("queue pair", closed);
    Transitions.expect(state, State.INIT, State.READY_TO_SEND);
    begin(link, Math.clamp(responderResources, 0, SoftDevice.MAX_READS));
    startSending(Math.clamp(initiatorDepth, 0, SoftDevice.MAX_READS), rnrRetries);
  }

  /** The Q_Key of a {@code UD} queue pair. */
  public int queueKey() {
    return inbound.queueKey;
  }

  public Inbound inbound() {
    return inbound;
  }

  /** What the application has been granted by {@link #shareRing}, which the link must provide. */
  public SharedRing.@Nullable Terms ringTerms() {
    return terms;
  }

  public void lend(LentRing lent) {
    ring = lent;
  }

  /** Completes a send that has arrived in the shared ring. */
  public void onArrived(long id, int offset, int length) {
    int outcome = SoftCompletion.RECEIVED | SoftCompletion.WITH_IMMEDIATE;
    receiver.completions.add(id, outcome, length, number, null, offset, 0);
  }

  /** Names the protection domain, as {@link Fabric#onReadable} does. */
  public int scope() {
    return domain.remoteScope;
  }

  /** The link, while the queue pair is connected. */
  public @Nullable Link link() {
    return link;
  }

  /** How often this queue pair's sends are repeated when they find no receive; 7 is for ever. */
  public int rnrRetries() {
    return rnrRetries;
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
   * Moves the queue pair to {@code ERROR} on the link's behalf, unless it is there or closed.
   *
   * @param reported the fault that the peer reported, which the oldest unfinished request then
   *     shows; null for a disconnect, which only flushes
   */
  public void fail(@Nullable Fault reported) {
    if (state != State.ERROR && state != State.RESET) {
      if (reported != null && !sends.failOldest(reported.status())) {
        device.events.raise(DeviceEvent.Type.QP_FATAL, number);
      }
      enterError(null);
    }
  }

  @Override
  public boolean shareRing(SharedRing.Terms asked) {
    boolean granted = device.liberties == null && device.fabric.sharesRing(asked.maxBytes());
    device.locked(() -> terms = granted ? asked : null);
    return granted;
  }

  @Override
  public @Nullable SharedRing ring() {
    return ring;
  }

  @Override
  public int number() {
    return number;
  }

  @Override
  public QueuePairConfig config() {
    return config;
  }

  @Override
  public State state() {
    return device.lockedGet(
        () -> {
          Checks.open("queue pair", closed);
          return state;
        });
  }

  @Override
  public boolean supports(Capability capability) {
    Link current = link;
    return device.supports(capability) && (current == null || current.supports(capability));
  }

  @Override
  public void modify(Transition transition) {
    device.locked(() -> apply(transition));
  }

  @Override
  public void post(SendRequest first) {
    device.lock();
    try {
      if (state == State.READY_TO_SEND && link != null && !batch.isOpen) {
        transmitter.post(first);
      } else {
        checkPost(!batch.isOpen, "end its batch first");
        checkPost(state == State.ERROR, "sends need READY_TO_SEND");
        int position = 0;
        for (@Nullable SendRequest request = first; request != null; request = request.next()) {
          sends.enqueue(request, position++);
        }
      }
    } finally {
      flushLatePosts();
      device.unlock();
    }
  }

  @Override
  public void post(ReceiveRequest first) {
    device.lock();
    try {
      checkPost(state != State.RESET, "receives need INIT or a later state");
      if (config.receiveDepth() == 0) {
        throw new PostException(
            Reason.INVALID_ARGUMENT, "The queue pair has no receive queue of its own", 0);
      }
      receiver.queue.post(first);
    } finally {
      flushLatePosts();
      device.unlock();
    }
  }

  @Override
  public SendBatch startBatch() {
    Checks.argument(
        config.features().contains(QueuePairConfig.Feature.SEND_BATCHES),
        "Create the queue pair with the feature SEND_BATCHES");
    return device.lockedGet(
        () -> {
          checkPost(!batch.isOpen, "end its batch first");
          return batch.start();
        });
  }

  @Override
  public void attach(Gid group, int lid) {
    device.locked(() -> setMember(group, true));
  }

  @Override
  public void detach(Gid group, int lid) {
    device.locked(() -> setMember(group, false));
  }

  @Override
  public void close() {
    device.locked(
        () -> {
          Checks.unused("queue pair", groups.size(), "multicast attachments");
          destroy();
        });
  }

  void destroy() {
    if (!closed) {
      List.copyOf(groups).forEach(group -> setMember(group, false));
      reset();
      if (ring != null) {
        ring.recall();
      }
      closed = true;
      countUse(-1);
      domain.users--;
      device.queuePairs.remove(number);
      memory.free();
    }
  }

  /** Posts the requests that a batch has staged. */
  void commit() {
    checkPost(state == State.READY_TO_SEND || state == State.ERROR, "sends need READY_TO_SEND");
    sends.commit();
    transmitter.ring(false);
    flushLatePosts();
  }

  /** Has receives complete in the name of an XRC receiver. */
  void reportAs(int receiverNumber) {
    receiver.queuePair = receiverNumber;
  }

  boolean isConnected() {
    return link != null;
  }

  /** Fails the queue pair for a fault that this end found. */
  void abort(Fault fault, boolean raiseEvent) {
    if (raiseEvent) {
      device.events.raise(fault.event(), receiver.queuePair);
    }
    enterError(fault);
  }

  void onOverrun(SoftCompletionQueue queue) {
    if (isConnected() && (queue.equals(sends.completions) || queue.equals(receiver.completions))) {
      abort(Fault.COMPLETIONS_OVERRUN, true);
    }
  }

  private void countUse(int change) {
    sends.completions.users += change;
    receiver.completions.users += change;
    if (shared != null) {
      shared.users += change;
    }
  }

  private void setMember(Gid group, boolean member) {
    device.require(Capability.MULTICAST);
    Checks.open("queue pair", closed);
    Checks.argument(
        config.type() == Type.UD && group.isMulticast(),
        "Multicast needs a UD queue pair and a group's GID");
    Checks.argument(member || groups.contains(group), "The queue pair is not in that group");
    if (member != groups.contains(group)) {
      device.fabric.setMember(group, this, member);
      var _ = member ? groups.add(group) : groups.remove(group);
    }
  }

  private void apply(Transition transition) {
    Checks.open("queue pair", closed);
    Transitions.check(config.type(), state, transition);
    switch (transition) {
      case Transition.ToInit init -> {
        inbound.rights = SoftRegion.rights(init.access());
        state = State.INIT;
      }
      case Transition.ToReadyToReceive path ->
          begin(device.fabric.connect(this, path), path.responderResources());
      case Transition.ToReadyToSend start ->
          startSending(start.initiatorDepth(), config.type() == Type.UC ? 0 : start.rnrRetries());
      case Transition.ToDatagrams start -> {
        begin(device.fabric.datagrams(this), 0);
        inbound.queueKey = start.queueKey();
        startSending(0, 0);
      }
      case Transition.ToError _ -> fail(null);
      case Transition.ToReset _ -> reset();
    }
  }

  private void begin(Link link, int responderResources) {
    this.link = link;
    responses.reset(responderResources);
    transmitter.reset();
    inbound.reset();
    state = State.READY_TO_RECEIVE;
  }

  private void startSending(int initiatorDepth, int rnrRetries) {
    sends.initiatorDepth = initiatorDepth;
    this.rnrRetries = rnrRetries;
    state = State.READY_TO_SEND;
  }

  private void checkPost(boolean allowed, String rule) {
    if (!allowed) {
      throw closed
          ? new PostException(Reason.CLOSED, "The queue pair is closed", 0)
          : new PostException(
              Reason.INVALID_STATE, "The queue pair is in " + state + ": " + rule, 0);
    }
  }

  /** In the adapter test mode, as on siw, what is posted after the flush never completes. */
  private void flushLatePosts() {
    if (state == State.ERROR && device.liberties == null) {
      flush();
    }
  }

  private void enterError(@Nullable Fault fault) {
    state = State.ERROR;
    if (device.liberties == null) {
      flush();
    } else {
      sends.completions.reveal();
      receiver.completions.reveal();
      flushWithheld = true;
      device.later(AdapterLiberties.FLUSH_DELAY_NS, this::flushIfWithheld);
    }
    if (terms != null) {
      int flushed = SoftCompletion.RECEIVED | SoftCompletion.outcome(Completion.Status.FLUSHED);
      receiver.completions.add(terms.id(), flushed, 0, number, null, 0);
    }
    if (shared != null && receiver.queuePair == number) {
      device.events.raise(DeviceEvent.Type.QP_LAST_WQE_REACHED, number);
    }
    dropLink(fault);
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

  private void reset() {
    state = State.RESET;
    flushWithheld = false;
    dropLink(null);
    sends.completions.purge(number);
    receiver.completions.purge(number);
    batch.isOpen = false;
    sends.clear();
    receiver.clear();
  }

  private void dropLink(@Nullable Fault fault) {
    Link last = link;
    if (last != null) {
      link = null;
      last.stop(fault);
    }
  }
}

package io.rrdma.verbs.soft;

import io.rrdma.verbs.Capability;
import io.rrdma.verbs.DeviceEvent;
import io.rrdma.verbs.PostException;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.ReceiveRequest;
import io.rrdma.verbs.SendRequest;
import io.rrdma.verbs.Transition;
import io.rrdma.verbs.UnsupportedCapabilityException;
import org.jspecify.annotations.Nullable;

/** A queue pair and its states. The methods that only links use need the device's lock. */
public final class SoftQueuePair implements QueuePair {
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
  private State state = State.RESET;
  private int rnrRetries;
  private boolean flushWithheld;
  private boolean closed;

  SoftQueuePair(SoftDomain domain, QueuePairConfig asked, int number) {
    this.domain = domain;
    this.number = number;
    device = domain.device();
    config = asked.withMaxSegments(Math.max(1, asked.maxSegments()));
    maxInlineBytes = config.maxInlineBytes();
    var sendCompletions = SoftCompletionQueue.of(device, config.sendCompletions());
    var receiveCompletions = SoftCompletionQueue.of(device, config.receiveCompletions());
    sends = new SendQueue(this, sendCompletions, new SendSlots(config));
    device.workQueues.put(sends.handle, sends);
    ReceiveQueue receives = new ReceiveQueue(domain, config.receiveDepth(), config.maxSegments());
    device.workQueues.put(receives.handle, receives);
    receiver = new Receiver(number, receives, receiveCompletions);
    responses = new Responses(this);
    transmitter = new Transmitter(this, sends, responses);
    inbound = new Inbound(this, receiver, responses);
    sendCompletions.users++;
    receiveCompletions.users++;
  }

  /** Connects a connection manager's queue pair, from {@code INIT} to {@code READY_TO_SEND}. */
  public void establish(Link link, int initiatorDepth, int responderResources, int rnrRetries) {
    expect(State.INIT, State.READY_TO_SEND);
    attach(link, Math.clamp(responderResources, 0, SoftDevice.MAX_READS));
    startSending(Math.clamp(initiatorDepth, 0, SoftDevice.MAX_READS), rnrRetries);
  }

  public Inbound inbound() {
    return inbound;
  }

  /** Names the protection domain, as {@link Fabric#onReadable} does. */
  public int scope() {
    return domain.scope;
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
      Link current = link;
      if (state == State.READY_TO_SEND && current != null) {
        transmitter.post(first, current);
      } else {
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
      receiver.queue.post(first);
    } finally {
      flushLatePosts();
      device.unlock();
    }
  }

  @Override
  public void close() {
    device.locked(
        () -> {
          if (!closed) {
            reset();
            closed = true;
            sends.completions.users--;
            receiver.completions.users--;
            domain.users--;
            device.workQueues.remove(sends.handle);
            device.workQueues.remove(receiver.queue.handle);
            device.queuePairs.remove(number);
          }
        });
  }

  boolean isConnected() {
    return link != null;
  }

  /** Fails the queue pair for a fault that this end found. */
  void abort(Fault fault, boolean raiseEvent) {
    if (raiseEvent) {
      device.events.raise(fault.event(), number);
    }
    enterError(fault);
  }

  void onOverrun(SoftCompletionQueue queue) {
    if (isConnected() && (queue.equals(sends.completions) || queue.equals(receiver.completions))) {
      abort(Fault.COMPLETIONS_OVERRUN, true);
    }
  }

  private void apply(Transition transition) {
    Checks.open("queue pair", closed);
    switch (transition) {
      case Transition.ToInit init -> {
        expect(state == State.INIT ? State.INIT : State.RESET, State.INIT);
        Checks.range("The port", init.port(), 1, 1);
        inbound.rights = SoftRegion.rights(init.access());
        state = State.INIT;
      }
      case Transition.ToReadyToReceive path -> {
        expect(State.INIT, State.READY_TO_RECEIVE);
        Checks.range("responderResources", path.responderResources(), 0, SoftDevice.MAX_READS);
        Checks.range("minRnrTimer", path.minRnrTimer(), 0, 31);
        Checks.argument(
            Integer.bitCount(path.mtu()) == 1 && path.mtu() >= 256 && path.mtu() <= 4096,
            "The MTU must be 256, 512, 1024, 2048 or 4096");
        attach(device.fabric.connect(this, path), path.responderResources());
      }
      case Transition.ToReadyToSend start -> {
        expect(State.READY_TO_RECEIVE, State.READY_TO_SEND);
        Checks.range("initiatorDepth", start.initiatorDepth(), 0, SoftDevice.MAX_READS);
        Checks.range("timeout", start.timeout(), 0, 31);
        Checks.range("retries", start.retries(), 0, 7);
        Checks.range("rnrRetries", start.rnrRetries(), 0, 7);
        startSending(start.initiatorDepth(), start.rnrRetries());
      }
      case Transition.ToDatagrams _ ->
          throw new UnsupportedCapabilityException(device.name(), Capability.DATAGRAMS);
      case Transition.ToError _ -> {
        expect(state == State.RESET ? State.INIT : state, State.ERROR);
        fail(null);
      }
      case Transition.ToReset _ -> reset();
    }
  }

  private void expect(State from, State to) {
    Checks.open("queue pair", closed);
    if (state != from) {
      throw new RdmaException(
          Reason.INVALID_STATE,
          "A queue pair cannot go from "
              + state
              + " to "
              + to
              + ": bring it to "
              + from
              + " first");
    }
  }

  private void attach(Link link, int responderResources) {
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
    detach(fault);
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
    detach(null);
    sends.completions.purge(number);
    receiver.completions.purge(number);
    sends.clear();
    receiver.clear();
  }

  private void detach(@Nullable Fault fault) {
    Link last = link;
    if (last != null) {
      link = null;
      last.stop(fault);
    }
  }
}

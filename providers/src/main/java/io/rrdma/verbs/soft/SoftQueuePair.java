package io.rrdma.verbs.soft;

import io.rrdma.verbs.Capability;
import io.rrdma.verbs.Gid;
import io.rrdma.verbs.PostException;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.ReceiveRequest;
import io.rrdma.verbs.SendBatch;
import io.rrdma.verbs.SendRequest;
import io.rrdma.verbs.Transition;
import io.rrdma.verbs.engine.PromptSends;
import io.rrdma.verbs.engine.SharedRing;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A queue pair as the application sees it: checks each call, and passes it to the context. */
public final class SoftQueuePair extends SoftResource
    implements QueuePair, SharedRing.Source, PromptSends {
  public final QueuePairContext context;

  /** Whether a connection manager made it, so that it will be connected by one. */
  boolean managed;

  private final SoftDevice device;
  private final DeviceCore core;
  private final Fabric fabric;
  private final QueuePairConfig config;
  private final SoftSendQueue sends;
  private final ReceiveQueue receives;
  private final QueueMemory memory;
  private final SoftSendRules rules;
  private final Batch batch = new Batch();
  private final List<Gid> groups = new ArrayList<>(0);

  SoftQueuePair(SoftDevice device, SoftDomain domain, QueuePairConfig asked, int number) {
    super(device.scheduler, "queue pair", "multicast attachments");
    this.device = device;
    core = device.core;
    fabric = device.fabric;
    boolean ownReceives = asked.sharedReceives() == null && asked.type() != Type.XRC_SEND;
    config =
        asked
            .withMaxSegments(Math.max(1, asked.maxSegments()))
            .withDepths(asked.sendDepth(), ownReceives ? asked.receiveDepth() : 0);
    var sendCompletions = SoftCompletionQueue.of(device, config.sendCompletions());
    var receiveCompletions = SoftCompletionQueue.of(device, config.receiveCompletions());
    SoftSharedQueue shared = SoftSharedQueue.of(device, config);
    SendSlots slots = new SendSlots(config);
    sends =
        new SoftSendQueue(core, domain.scope, number, config.sendDepth(), sendCompletions, slots);
    receives = new ReceiveQueue(core, domain.scope, config.receiveDepth(), config.maxSegments());
    memory = new QueueMemory(core, domain.allocator, config, sends, slots, receives);
    ReceiveQueue filled = shared == null ? receives : shared.queue;
    var filler =
        new ReceiveFiller(core.regions, number, filled, receiveCompletions, shared != null);
    context = new QueuePairContext(core, domain.scope, config.type(), sends, filler);
    rules = new SoftSendRules(device.name(), config, domain.scope, this::supports);
    atClose(this::free);
    use(sendCompletions);
    use(receiveCompletions);
    if (shared != null) {
      use(shared);
    }
  }

  @Override
  public boolean shareRing(SharedRing.Terms asked) {
    boolean offered = managed && core.liberties == null && fabric.sharesRing(asked.maxBytes());
    try (var _ = scheduler.lock()) {
      if (context.state != State.INIT) {
        return false;
      }
      context.terms = offered ? asked : null;
      return offered;
    }
  }

  @Override
  public @Nullable SharedRing ring() {
    return context.ring;
  }

  @Override
  public boolean hasFinishedSends() {
    try (var _ = scheduler.lock()) {
      return !context.hasUnfinishedRequests();
    }
  }

  @Override
  public int number() {
    return context.number;
  }

  @Override
  public QueuePairConfig config() {
    return config;
  }

  @Override
  public State state() {
    try (var _ = scheduler.lock()) {
      checkOpen();
      return context.state;
    }
  }

  @Override
  public boolean supports(Capability capability) {
    return device.supports(capability) && context.linkSupports(capability);
  }

  @Override
  public void modify(Transition transition) {
    scheduler.locked(() -> apply(transition));
  }

  @Override
  public void post(SendRequest first) {
    try (var _ = scheduler.lock()) {
      checkPost(!batch.isOpen, "end its batch first");
      checkSending();
      try {
        int position = 0;
        for (@Nullable SendRequest request = first; request != null; request = request.next()) {
          stage(request, position++);
        }
      } finally {
        context.commit(first.next() == null); // Those before a refused one are posted.
      }
    }
  }

  @Override
  public void post(ReceiveRequest first) {
    try (var _ = scheduler.lock()) {
      checkPost(context.state != State.RESET, "receives need INIT or a later state");
      if (config.receiveDepth() == 0) {
        throw new PostException(
            Reason.INVALID_ARGUMENT, "The queue pair has no receive queue of its own", 0);
      }
      try {
        receives.post(first);
      } finally {
        context.flushLatePosts();
      }
    }
  }

  @Override
  public SendBatch startBatch() {
    Checks.argument(
        config.features().contains(QueuePairConfig.Feature.SEND_BATCHES),
        "Create the queue pair with the feature SEND_BATCHES");
    try (var _ = scheduler.lock()) {
      checkPost(!batch.isOpen, "end its batch first");
      batch.isOpen = true;
      batch.refusal = null;
      return batch;
    }
  }

  @Override
  public void attach(Gid group, int lid) {
    scheduler.locked(() -> setMember(group, true));
  }

  @Override
  public void detach(Gid group, int lid) {
    scheduler.locked(() -> setMember(group, false));
  }

  private void free() {
    List.copyOf(groups).forEach(group -> setMember(group, false));
    reset();
    context.closed = true;
    memory.free();
  }

  private void stage(SendRequest request, int position) {
    rules.check(request, core.sink, context.mayRead(), position);
    sends.stage(request, core.sink, position);
  }

  private void setMember(Gid group, boolean member) {
    device.require(Capability.MULTICAST);
    checkOpen();
    Checks.argument(
        config.type() == Type.UD && group.isMulticast(),
        "Multicast needs a UD queue pair and a group's GID");
    Checks.argument(member || groups.contains(group), "The queue pair is not in that group");
    if (member != groups.contains(group)) {
      fabric.setMember(group, context, member);
      var _ = member ? groups.add(group) : groups.remove(group);
      users = groups.size();
    }
  }

  private void apply(Transition transition) {
    checkOpen();
    SoftTransitions.check(config.type(), context.state, transition);
    switch (transition) {
      case Transition.ToInit init -> context.initialise(SoftRegion.rights(init.access()));
      case Transition.ToReadyToReceive path ->
          context.startReceiving(fabric.connect(context, path), path.responderResources());
      case Transition.ToReadyToSend start ->
          context.startSending(
              start.initiatorDepth(), config.type() == Type.UC ? 0 : start.rnrRetries());
      case Transition.ToDatagrams start ->
          context.startDatagrams(fabric.datagrams(context), start.queueKey());
      case Transition.ToError _ -> context.fail(null);
      case Transition.ToReset _ -> reset();
    }
  }

  private void reset() {
    batch.isOpen = false;
    context.reset();
  }

  private void checkSending() {
    State state = context.state;
    checkPost(state == State.READY_TO_SEND || state == State.ERROR, "sends need READY_TO_SEND");
  }

  private void checkPost(boolean allowed, String rule) {
    if (!allowed) {
      throw closed
          ? new PostException(Reason.CLOSED, "The queue pair is closed", 0)
          : new PostException(
              Reason.INVALID_STATE, "The queue pair is in " + context.state + ": " + rule, 0);
    }
  }

  /** The open batch, whose requests lie in their slots beyond the posted ones. */
  private final class Batch implements SendBatch {
    private boolean isOpen;
    private @Nullable RdmaException refusal;

    @Override
    public SendBatch add(SendRequest request) {
      checkStarted();
      try (var _ = scheduler.lock()) {
        if (refusal == null) {
          stage(request, 0);
        }
      } catch (RdmaException e) {
        refusal = e;
      }
      return this;
    }

    @Override
    public void complete() {
      checkStarted();
      try (var _ = scheduler.lock()) {
        if (refusal != null) {
          throw new PostException(refusal.reason(), String.valueOf(refusal.getMessage()), 0);
        }
        checkSending();
        context.commit(false);
      } finally {
        abort(); // Nothing is left to take back after a commit.
      }
    }

    @Override
    public void abort() {
      try (var _ = scheduler.lock()) {
        isOpen = false;
        sends.rollBack();
      }
    }

    private void checkStarted() {
      if (!isOpen) {
        throw new PostException(Reason.INVALID_STATE, "The batch has ended: start another", 0);
      }
    }
  }
}

package io.rrdma.verbs.ibv;

import io.rrdma.verbs.Capability;
import io.rrdma.verbs.Gid;
import io.rrdma.verbs.MemoryRegion;
import io.rrdma.verbs.PostException;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.ReceiveRequest;
import io.rrdma.verbs.SendBatch;
import io.rrdma.verbs.SendRequest;
import io.rrdma.verbs.Transition;
import io.rrdma.verbs.ffi.Abi;
import io.rrdma.verbs.ffi.Field;
import io.rrdma.verbs.ffi.Handle;
import io.rrdma.verbs.ibv.ChainPoster.Target;
import java.lang.foreign.Arena;
import org.jspecify.annotations.Nullable;

/** An {@code ibv_qp} that has queues. */
final class IbvQueuePair implements QueuePair {
  private static final Field GROUP = new Field(0, Abi.constant("sizeof(union ibv_gid)", 16));

  final QueuePairControl control;

  /** Runs before the application fails or destroys the queue pair. */
  volatile Runnable beforeEnd = () -> {};

  private final IbvContext context;
  private final Handle domain;
  private final QueuePairConfig config;
  private final SendEncoder encoder;
  private final ChainPoster sends;
  private final @Nullable ChainPoster receives;
  private final @Nullable IbvSendBatch batch;

  IbvQueuePair(IbvContext context, Handle domain, QueuePairConfig asked) {
    this.context = context;
    this.domain = domain;
    QueuePairCreation.Created created = new QueuePairCreation(context, domain, asked).run();
    control = created.control();
    Handle handle = control.handle;
    try {
      config = believed(created.granted());
      encoder = new SendEncoder(context, config);
      synchronized (handle) {
        int segments = config.maxSegments();
        sends = new ChainPoster(context, handle, Target.SENDS, config.sendDepth(), segments);
        receives =
            QueuePairCreation.hasReceiveQueue(config)
                ? new ChainPoster(context, handle, Target.RECEIVES, config.receiveDepth(), segments)
                : null;
        batch =
            config.features().contains(QueuePairConfig.Feature.SEND_BATCHES)
                ? new IbvSendBatch(handle.address(), sends.gate, encoder, config)
                : null;
      }
    } catch (RdmaException e) {
      handle.close();
      throw e;
    }
    if (config.type() == Type.UD) {
      context.datagramGates.add(sends.gate);
    }
  }

  @Override
  public int number() {
    return control.number();
  }

  @Override
  public QueuePairConfig config() {
    return config;
  }

  @Override
  public State state() {
    return control.state();
  }

  @Override
  public boolean supports(Capability capability) {
    return context.device.supports(capability);
  }

  @Override
  public void modify(Transition transition) {
    if (transition instanceof Transition.ToError) {
      beforeEnd.run();
    }
    control.modify(transition);
  }

  @Override
  public void post(SendRequest first) {
    checkMaySend();
    sends.postSends(first, encoder);
  }

  @Override
  public void post(ReceiveRequest first) {
    if (receives == null) {
      throw refusal(
          Reason.INVALID_ARGUMENT, "This queue pair has no receive queue: post to the shared one");
    }
    if (control.lastSet == State.RESET) {
      throw refusal(Reason.INVALID_STATE, "The queue pair is in state RESET: receives need INIT");
    }
    receives.postReceives(first);
  }

  @Override
  public void bind(long id, MemoryRegion region) {
    if (!(region instanceof IbvMemoryWindow window)) {
      throw IbvMemoryWindow.notBindable();
    }
    checkMaySend();
    window.bind(id, control.handle, domain, sends.gate);
  }

  @Override
  public SendBatch startBatch() {
    if (batch == null) {
      context.require(Capability.SEND_BATCHES);
      throw Arguments.invalid(
          "Batches need a queue pair that was created with Feature.SEND_BATCHES");
    }
    checkMaySend();
    return batch.start();
  }

  @Override
  public void attach(Gid group, int lid) {
    multicast("ibv_attach_mcast", "join", group, lid);
  }

  @Override
  public void detach(Gid group, int lid) {
    multicast("ibv_detach_mcast", "leave", group, lid);
  }

  @Override
  public void close() {
    beforeEnd.run();
    control.handle.closeChildren(); // The windows that are bound to it.
    control.close();
    context.datagramGates.remove(sends.gate);
  }

  private QueuePairConfig believed(QueuePairConfig granted) {
    return granted.maxInlineBytes() == 0 || supports(Capability.FASTER_INLINE)
        ? granted
        : granted.withMaxInlineBytes(0);
  }

  private void multicast(String function, String verb, Gid group, int lid) {
    context.require(Capability.MULTICAST);
    if (config.type() != Type.UD || !group.isMulticast()) {
      throw Arguments.invalid("Multicast takes a UD queue pair and a multicast GID");
    }
    Arguments.inRange("LID", lid, 0, 0xffff);
    try (Arena arena = Arena.ofConfined()) {
      long gid = arena.allocate(GROUP.size(), Long.BYTES).address();
      GROUP.setGid(gid, group);
      control.handle.call(raw -> Verbs.call(function, raw, gid, lid)).check(verb + " " + group);
    }
  }

  private void checkMaySend() {
    State state = control.lastSet;
    if (state != State.READY_TO_SEND && state != State.ERROR) {
      throw refusal(
          Reason.INVALID_STATE,
          "The queue pair is in state " + state + ": sends need READY_TO_SEND");
    }
    if (batch != null && batch.isOpen()) {
      throw refusal(Reason.INVALID_STATE, "A batch is open: complete or abort it first");
    }
  }

  private PostException refusal(Reason reason, String message) {
    var _ = control.handle.address(); // That it is closed matters more.
    return new PostException(reason, message, 0);
  }
}

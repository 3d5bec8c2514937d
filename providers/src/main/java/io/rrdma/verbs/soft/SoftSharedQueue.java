package io.rrdma.verbs.soft;

import io.rrdma.verbs.CompletionQueue;
import io.rrdma.verbs.MemoryAccess;
import io.rrdma.verbs.PostException;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.ReceiveRequest;
import io.rrdma.verbs.SharedReceiveQueue;
import io.rrdma.verbs.Transition;
import java.util.Objects;
import java.util.Set;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** A shared receive queue, of the basic kind or of an XRC domain. */
public final class SoftSharedQueue extends SoftResource implements SharedReceiveQueue {
  /**
   * What an XRC queue has besides.
   *
   * @param onClose closes the queue's targets, and withdraws its number
   */
  public record Xrc(int number, CompletionQueue completions, Runnable onClose) {}

  final ReceiveQueue queue;
  private final SoftDevice device;
  private final SoftDomain domain;
  private final int number;
  private final @Nullable Xrc xrc;

  private SoftSharedQueue(
      SoftDomain domain, int number, int depth, int maxSegments, @Nullable Xrc xrc) {
    super(domain.scheduler, "shared receive queue", "queue pairs");
    Checks.range("The depth", depth, 1, SoftLimits.MAX_DEPTH);
    Checks.range("maxSegments", maxSegments, 1, SoftLimits.MAX_SEGMENTS);
    this.domain = domain;
    this.xrc = xrc;
    device = domain.device();
    DeviceCore core = device.core;
    if (xrc != null) {
      use(SoftCompletionQueue.of(device, xrc.completions));
    }
    queue = new ReceiveQueue(core, domain.scope, depth, maxSegments);
    queue.moveTo(new long[queue.words()], 0);
    core.queueBytes += (long) Long.BYTES * queue.words();
    atClose(() -> core.queueBytes -= (long) Long.BYTES * queue.words());
    atClose(() -> device.sharedQueues.remove(number));
    this.number = xrc != null ? xrc.number : number;
  }

  /** Creates a queue, which is of an XRC domain unless {@code xrc} is null. */
  public static SoftSharedQueue create(
      SoftDevice device, ProtectionDomain domain, int depth, int maxSegments, @Nullable Xrc xrc) {
    Checks.argument(device.equals(domain.device()), "The protection domain is of another device");
    SoftDomain own = (SoftDomain) domain;
    IntFunction<SoftSharedQueue> maker = n -> new SoftSharedQueue(own, n, depth, maxSegments, xrc);
    return own.create(() -> device.sharedQueues.add(maker));
  }

  /** The shared queue that a new queue pair asks for, if it may have it. */
  static @Nullable SoftSharedQueue of(SoftDevice device, QueuePairConfig config) {
    if (config.sharedReceives() == null) {
      return null;
    }
    Checks.argument(
        config.sharedReceives() instanceof SoftSharedQueue own && own.device.equals(device),
        "The shared receive queue is of another device");
    Checks.argument(
        config.type() == QueuePair.Type.RC || config.type() == QueuePair.Type.UD,
        "Only RC and UD queue pairs can share a receive queue");
    SoftSharedQueue shared = (SoftSharedQueue) config.sharedReceives();
    shared.checkOpen();
    return shared;
  }

  /**
   * Creates, in state {@code INIT}, the queue pair that serves one XRC sender at this queue. Its
   * receives complete in the name of the sender's receiver. Needs the lock.
   */
  public SoftQueuePair createTarget(int receiver, Set<MemoryAccess> access) {
    CompletionQueue completions = Objects.requireNonNull(xrc).completions;
    SoftQueuePair target =
        domain.createQueuePair(QueuePairConfig.of(completions, 0, 0).withSharedReceives(this));
    target.context.reportAs(receiver);
    target.modify(new Transition.ToInit(1, access));
    return target;
  }

  @Override
  public int number() {
    return number;
  }

  @Override
  public int depth() {
    return queue.depth;
  }

  @Override
  public void post(ReceiveRequest first) {
    try (var _ = scheduler.lock()) {
      if (!isOpen()) {
        throw new PostException(Reason.CLOSED, "The shared receive queue is closed", 0);
      }
      queue.post(first);
    }
  }

  @Override
  public void armLimit(int limit) {
    Checks.range("The limit", limit, 0, queue.depth);
    try (var _ = scheduler.lock()) {
      checkOpen();
      queue.armLimit(limit, number());
    }
  }

  @Override
  public void close() {
    try (var _ = scheduler.lock()) {
      if (xrc != null && !closed) {
        xrc.onClose.run();
      }
      super.close();
    }
  }
}

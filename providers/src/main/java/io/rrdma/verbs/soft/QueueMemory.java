package io.rrdma.verbs.soft;

import io.rrdma.verbs.PostException;
import io.rrdma.verbs.QueueAllocator;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * The memory of a queue pair's two queues: its own, its parent domain's, or the pool's. Its own
 * starts small, and each queue doubles that when it is full, so depth alone costs nothing.
 */
final class QueueMemory {
  /** The only resource that a parent domain's allocator is asked for. */
  private static final long SEND_QUEUE = 1;

  private static final int FIRST_SLOTS = 16;
  private static final long ALIGNMENT = 64;
  private static final long[] NO_WORDS = {};

  private final DeviceCore core;
  private final SoftWorkQueue sends;
  private final SendSlots slots;
  private final ReceiveQueue receives;
  private final @Nullable QueuePool pool;
  private QueuePool.@Nullable Block borrowed;
  private Runnable giveBack = () -> {};

  QueueMemory(
      DeviceCore core,
      @Nullable QueueAllocator allocator,
      QueuePairConfig config,
      SoftWorkQueue sends,
      SendSlots slots,
      ReceiveQueue receives) {
    this.core = core;
    this.sends = sends;
    this.slots = slots;
    this.receives = receives;
    boolean reliable =
        config.type() == QueuePair.Type.RC || config.type() == QueuePair.Type.XRC_SEND;
    pool =
        reliable && config.features().contains(QueuePairConfig.Feature.POOLED) ? core.pool : null;
    if (pool == null) {
      if (allocator == null) {
        slots.resize(Math.min(slots.capacity(), FIRST_SLOTS), 0, 0);
      } else {
        slots.moveTo(allocate(allocator));
      }
      receives.resize(Math.min(SoftWorkQueue.ringSize(receives.depth), FIRST_SLOTS));
      core.queueBytes += bytes();
    } else {
      long bytes = bytes();
      Checks.argument(
          pool.canEverLend(bytes), "The queues need " + bytes + " bytes: raise the pool's maximum");
      sends.loan = this;
      receives.loan = this;
    }
  }

  /** Makes sure of pooled memory for a request, of which {@code position} came before it. */
  void borrow(int position) {
    if (borrowed == null && pool != null) {
      QueuePool.Block block = pool.lend(bytes());
      if (block == null) {
        throw new PostException(
            Reason.LIMIT_REACHED,
            "The context pool is at its maximum: poll completions and post again, or raise it",
            position);
      }
      borrowed = block;
      receives.moveTo(block.words(), block.firstWord());
      long start = (long) Long.BYTES * (block.firstWord() + receives.words());
      slots.moveTo(MemorySegment.ofArray(block.words()).asSlice(start, slots.bytes()));
    }
  }

  void returnIfIdle() {
    if (borrowed != null && pool != null && sends.held == 0 && receives.held == 0) {
      pool.takeBack(borrowed);
      borrowed = null;
      receives.moveTo(NO_WORDS, 0);
      slots.moveTo(MemorySegment.NULL);
    }
  }

  /** Gives everything back, once the queues are empty. */
  void free() {
    core.queueBytes -= pool == null ? bytes() : 0;
    giveBack.run();
  }

  private long bytes() {
    return slots.bytes() + (long) Long.BYTES * receives.words();
  }

  private MemorySegment allocate(QueueAllocator allocator) {
    return switch (allocator.allocate(slots.bytes(), ALIGNMENT, SEND_QUEUE)) {
      case QueueAllocator.Memory(MemorySegment segment) -> {
        if (segment.byteSize() < slots.bytes()
            || segment.isReadOnly()
            || !core.scheduler.canReach(segment)) {
          allocator.free(segment, SEND_QUEUE);
          throw new RdmaException(
              Reason.INVALID_ARGUMENT,
              "The allocator must answer with "
                  + slots.bytes()
                  + " writable bytes of a shared arena");
        }
        giveBack = () -> allocator.free(segment, SEND_QUEUE);
        yield segment;
      }
      case QueueAllocator.UseDefault _ -> allocateByDefault();
      case QueueAllocator.Failure _ ->
          throw new RdmaException(
              Reason.LIMIT_REACHED, "The parent domain's allocator refused a send queue's memory");
    };
  }

  private MemorySegment allocateByDefault() {
    MemorySegment own = core.spareQueues.take(slots.bytes());
    giveBack = () -> core.spareQueues.give(own);
    return own;
  }
}

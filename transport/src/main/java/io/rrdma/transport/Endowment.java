package io.rrdma.transport;

import io.rrdma.cm.CmId;
import io.rrdma.transport.flow.ReceiveWindow;
import io.rrdma.transport.frame.Hello;
import io.rrdma.transport.pool.Slab;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.RdmaException;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What one connection has on a device: its queue pair and its receive buffers. */
final class Endowment {
  private static final int WANTED_INLINE_BYTES = 256;

  final DeviceContext device;
  private final Worker worker;
  private @Nullable MemorySegment memory;
  private @Nullable Slab slab;
  private @Nullable QueuePair queuePair;
  private @Nullable ReceiveWindow receives;
  private boolean destroyed;

  Endowment(Worker worker, DeviceContext device) {
    this.worker = worker;
    this.device = device;
    memory = worker.spareWindows.poll();
    device.addUser();
  }

  /** A control call. */
  void create(CmId id) {
    TransportSettings settings = worker.settings;
    device.open();
    if (memory == null) {
      memory = Slab.allocate(ReceiveWindow.slabBytes(settings.window, settings.bufferBytes));
    }
    slab = new Slab(device.domain(), memory);
    QueuePairConfig config =
        QueuePairConfig.of(
            device.completions(), DeviceContext.sendDepth(settings.window), settings.window);
    // No device says how much it can send inline, except by refusing.
    // Software copies every send as it is posted, so there inline room would only cost memory.
    for (int inline = device.blocks ? WANTED_INLINE_BYTES : 0;
        queuePair == null;
        inline = inline > 32 ? inline / 2 : 0) {
      try {
        queuePair = id.createQueuePair(device.domain(), config.withMaxInlineBytes(inline));
      } catch (RdmaException e) {
        if (inline == 0 || !Causes.isRefusal(e)) {
          throw e;
        }
      }
    }
  }

  void postReceives(long owner) {
    device.activate();
    device.requireRoom();
    receives =
        new ReceiveWindow(
            Objects.requireNonNull(slab),
            Objects.requireNonNull(queuePair),
            owner,
            worker.settings.window,
            worker.settings.bufferBytes,
            worker.receiveRequests);
    receives.repost();
  }

  Channel channel(LoopConnection connection, Hello own, Hello peer) {
    return new Channel(
        connection,
        device,
        Objects.requireNonNull(queuePair),
        Objects.requireNonNull(receives),
        own,
        peer);
  }

  boolean hasQueuePair(int number) {
    return receives != null && queuePair != null && queuePair.number() == number;
  }

  /** A control call. */
  void destroy() {
    destroyed = Teardown.close(queuePair) && Teardown.close(slab);
  }

  boolean isDestroyed() {
    return destroyed;
  }

  void recycle() {
    if (destroyed && memory != null && worker.spareWindows.size() < Worker.SPARE_WINDOWS) {
      worker.spareWindows.add(memory);
    }
    device.removeUser();
  }
}

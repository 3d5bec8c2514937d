package io.rrdma.transport;

import io.rrdma.cm.CmId;
import io.rrdma.transport.flow.ReceiveWindow;
import io.rrdma.transport.frame.Hello;
import io.rrdma.transport.pool.Slab;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.RdmaException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What one connection has on a device: its queue pair, its buffers, and a protection domain that no
 * other peer reaches. That is nested in the loop's domain if the device can, and then the send pool
 * and the regions' registrations are the loop's. Otherwise they are the connection's too.
 */
final class Endowment {
  private static final int WANTED_INLINE_BYTES = 256;

  final DeviceContext device;
  final LocalMemory memory;
  private final Worker worker;
  private @Nullable ProtectionDomain domain;
  private @Nullable Slab slab;
  private @Nullable QueuePair queuePair;
  private @Nullable ReceiveWindow receives;
  private boolean destroyed;

  Endowment(Worker worker, DeviceContext device) {
    this.worker = worker;
    this.device = device;
    memory = device.shared != null ? device.shared : new LocalMemory(worker, device);
    device.addUser();
  }

  /** A control call. */
  void create(CmId id) {
    TransportSettings settings = worker.settings;
    device.open();
    domain = device.shared != null ? memory.open().nest() : memory.open();
    int bytes = ReceiveWindow.slabBytes(settings.window, settings.bufferBytes);
    slab = new Slab(domain, worker.spareMemory, bytes);
    QueuePairConfig config =
        QueuePairConfig.of(
            device.completions(), DeviceContext.sendDepth(settings.window), settings.window);
    // No device says how much it can send inline, except by refusing.
    // Software copies every send as it is posted, so there inline room would only cost memory.
    for (int inline = device.blocks ? WANTED_INLINE_BYTES : 0;
        queuePair == null;
        inline = inline > 32 ? inline / 2 : 0) {
      try {
        queuePair = id.createQueuePair(domain(), config.withMaxInlineBytes(inline));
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
        this,
        Objects.requireNonNull(queuePair),
        Objects.requireNonNull(receives),
        own,
        peer);
  }

  /** Where memory is registered for this connection's peer. */
  ProtectionDomain domain() {
    return Objects.requireNonNull(domain);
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

  /** Frees the rest, once the grants are gone too. */
  void recycle() {
    if (destroyed && slab != null) {
      slab.recycle();
    }
    if (device.shared == null) {
      memory.close();
    } else {
      memory.control.submit(device.blocks, () -> Teardown.close(domain), _ -> {});
    }
    device.removeUser();
  }
}

package io.rrdma.transport;

import io.rrdma.transport.flow.ReceiveWindow;
import io.rrdma.transport.pool.SendPool;
import io.rrdma.verbs.Capability;
import io.rrdma.verbs.CompletionQueue;
import io.rrdma.verbs.Device;
import io.rrdma.verbs.DeviceEvent;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/** What one loop has on one device: a completion queue, and the memory that connections share. */
final class DeviceContext {
  final Device device;
  final boolean blocks;

  /** Null if a domain's keys work for all its peers, so that connections cannot share one. */
  final @Nullable LocalMemory shared;

  /** Any thread may read it. */
  final Set<SendPool> pools = ConcurrentHashMap.newKeySet();

  private final Worker worker;
  private @Nullable CompletionQueue completions;
  private Device.@Nullable Registration events;
  private int users;
  private boolean failed;

  DeviceContext(Worker worker, Device device, boolean blocks) {
    this.worker = worker;
    this.device = device;
    this.blocks = blocks;
    shared = device.supports(Capability.NESTED_DOMAINS) ? new LocalMemory(worker, this) : null;
  }

  /** The send-queue slots of one connection. */
  static int sendDepth(int window) {
    return window + ReceiveWindow.CREDIT_SLOTS + ReceiveWindow.OPERATION_SLOTS;
  }

  /** Makes what is still missing. Part of a control call. */
  synchronized void open() {
    if (completions == null) {
      completions = createCompletionQueue();
    }
  }

  /** Starts to use what {@link #open} made, on the loop. */
  void activate() {
    if (events == null) {
      events = device.onEvent(event -> worker.loop.driver().execute(() -> onEvent(event)));
      worker.loop.watch(completions());
      if (shared != null) {
        shared.grow();
      }
    }
  }

  /** Whether the device places the response to a read as it would a write of the peer's. */
  boolean needsWritableSinks() {
    return blocks && device.attributes().iwarp();
  }

  long countBuffers(ToIntFunction<SendPool> count) {
    return pools.stream().mapToLong(count::applyAsInt).sum();
  }

  CompletionQueue completions() {
    return Objects.requireNonNull(completions);
  }

  boolean owns(CompletionQueue queue) {
    return queue.equals(completions);
  }

  boolean hasFailed() {
    return failed;
  }

  void addUser() {
    users++;
  }

  /** Refuses a connection whose completions the queue could not hold. */
  void requireRoom() {
    int room = completions().capacity() / worker.settings.completionsPerConnection();
    if (users > room) {
      throw new RdmaException(
          Reason.LIMIT_REACHED,
          "The completion queue of %s holds only %d connections: lower window, or add loops"
              .formatted(device.name(), room));
    }
  }

  void removeUser() {
    if (--users == 0 && failed) {
      worker.retire(this);
    }
  }

  /** Ends every connection here. Later ones get a new context. */
  void fail(RdmaException cause) {
    if (!failed) {
      failed = true;
      if (users == 0) {
        worker.retire(this);
      }
      worker.connections.forEach(c -> c.opening.onDeviceFault(this, 0, 0, cause));
    }
  }

  /** Frees everything, once no connection is left. */
  void close() {
    failed = true;
    if (events != null) {
      events.close();
      worker.loop.unwatch(completions());
    }
    if (shared != null) {
      shared.close();
    }
    new ControlQueue(worker).submit(blocks, () -> Teardown.close(completions), _ -> {});
  }

  private CompletionQueue createCompletionQueue() {
    long wanted = worker.settings.completionsPerLoop();
    int entries = (int) Math.min(wanted, device.attributes().maxCompletionEntries());
    for (; ; entries /= 2) {
      try {
        return device.createCompletionQueue(entries, worker.loop::onNotification);
      } catch (RdmaException e) {
        if (!Causes.isRefusal(e) || entries / 2 < worker.settings.completionsPerConnection()) {
          throw e;
        }
      }
    }
  }

  private void onEvent(DeviceEvent event) {
    RdmaException cause =
        switch (event.type()) {
          case QP_ACCESS_ERROR ->
              new RdmaException(
                  Reason.ACCESS_DENIED,
                  "The peer used memory that is not granted to it, or no longer: the connection is ended");
          case QP_FATAL, QP_REQUEST_ERROR, PORT_ERROR, CQ_ERROR, DEVICE_FATAL ->
              new RdmaException(
                  Reason.DEVICE_FAILED,
                  "%s reports %s: check the device and its link, then connect again"
                      .formatted(device.name(), event.type()));
          default -> null;
        };
    if (cause == null) {
      return;
    }
    if (event.port() == 0 && event.queuePair() == 0) {
      fail(cause);
    } else {
      worker.connections.forEach(
          c -> c.opening.onDeviceFault(this, event.port(), event.queuePair(), cause));
    }
  }
}

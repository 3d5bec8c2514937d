package io.rrdma.transport.device;

import io.rrdma.cm.Address;
import io.rrdma.transport.config.TransportSettings;
import io.rrdma.transport.frame.Hello;
import io.rrdma.transport.frame.SendHeader;
import io.rrdma.transport.link.BufferLink;
import io.rrdma.transport.link.Teardown;
import io.rrdma.transport.memory.Control;
import io.rrdma.transport.memory.LocalMemory;
import io.rrdma.transport.memory.Operations;
import io.rrdma.transport.poll.PollingLoop;
import io.rrdma.transport.quota.Quota;
import io.rrdma.verbs.Capability;
import io.rrdma.verbs.CompletionQueue;
import io.rrdma.verbs.Device;
import io.rrdma.verbs.DeviceEvent;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.engine.Pinning;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** What one loop has on one device: a completion queue, and the memory that connections share. */
final class DeviceContext {
  /** How many times as many buffers a window may grow to. */
  private static final int GROWTH = 16;

  /** The same where every slot of a queue is locked memory, used or not. Such links are short. */
  private static final int PINNED_GROWTH = 4;

  private static final int MOST_WIDE_COMPLETIONS = 4096;

  private final LoopDevices all;
  private final TransportSettings settings;
  private final PollingLoop loop;
  private final Device device;
  private final Executor controlCalls;
  private final Set<Endowment> users = new HashSet<>();

  /** Null if a domain's keys work for all its peers, so that connections cannot share one. */
  private final @Nullable LocalMemory shared;

  private @Nullable CompletionQueue completions;
  private Device.@Nullable Registration events;
  private boolean failed;

  /** The completion queue's room for wide buffers, of which the loop may have as many. */
  private Quota wideEntries = Quota.of(0);

  DeviceContext(LoopDevices all, Device device, Executor controlCalls) {
    this.all = all;
    this.device = device;
    this.controlCalls = controlCalls;
    settings = all.settings;
    loop = all.loop;
    shared = device.supports(Capability.NESTED_DOMAINS) ? newMemory() : null;
  }

  /** The send-queue slots of one connection. */
  static int sendDepth(int window) {
    return window + BufferLink.URGENT_SLOTS + Operations.SLOTS;
  }

  /** Whether asking a device for less may succeed. */
  static boolean isRefusal(RdmaException error) {
    return error.reason() == Reason.INVALID_ARGUMENT || error.reason() == Reason.LIMIT_REACHED;
  }

  boolean serves(Device wanted) {
    return device.equals(wanted) && !failed;
  }

  Control newControl() {
    return all.newControl(controlCalls);
  }

  /** Returns the memory for the new user's local work. */
  LocalMemory add(Endowment user) {
    users.add(user);
    return shared != null ? shared : newMemory();
  }

  /** Returns a domain that no other peer reaches. Part of a control call. */
  ProtectionDomain openDomain(LocalMemory memory) {
    return shared != null ? memory.open().nest() : memory.open();
  }

  /** Returns the completion queue, which the first call makes. Part of a control call. */
  synchronized CompletionQueue open() {
    // The two spare connections' room is for the late completions of closed ones.
    long needed = (settings.maxConnections + settings.reservedConnections() + 2L) * entriesEach();
    long wide = Math.min(settings.maxWindowBytes, WindowMemory.allowance(device));
    int extra =
        (int) Math.min(MOST_WIDE_COMPLETIONS, wide / SendHeader.wideBytes(settings.bufferBytes));
    long wanted = needed + extra;
    int entries = (int) Math.min(wanted, device.attributes().maxCompletionEntries());
    for (; completions == null; entries /= 2) {
      try {
        completions = device.createCompletionQueue(entries, loop::onNotification);
        wideEntries = Quota.of(entries == wanted ? extra : 0);
      } catch (RdmaException e) {
        if (!isRefusal(e) || entries / 2 < entriesEach()) {
          throw e;
        }
      }
    }
    return completions;
  }

  /** After {@link #open}, where a connection's windows get the memory to grow. */
  synchronized WindowMemory newWindowMemory(
      Control control, ProtectionDomain domain, Address peer) {
    return new WindowMemory(
        device, control, domain, all.windows.hostPart(peer), wideEntries.hostPart(peer));
  }

  /** After {@link #open}, how many wide buffers each direction of a connection may have. */
  synchronized int mostWide() {
    int window = settings.window;
    int most = window * (device instanceof Pinning ? PINNED_GROWTH : GROWTH);
    most = (int) Math.min(most, Math.min(wideEntries.limit(), Hello.MAX_WINDOW));
    return most > window && sendDepth(most) <= device.attributes().maxQueueDepth() ? most : 0;
  }

  /**
   * Starts to poll what {@link #open} made, unless that could not hold every user's completions.
   */
  void activate() {
    CompletionQueue queue = Objects.requireNonNull(completions);
    if (events == null) {
      events = device.onEvent(event -> loop.driver().execute(() -> onEvent(event)));
      loop.watch(queue, cause -> onFault(0, 0, RdmaException.of(cause)));
      if (shared != null) {
        shared.grow();
      }
    }
    int room = (queue.capacity() - (int) wideEntries.limit()) / entriesEach();
    if (users.size() > room) {
      throw new RdmaException(
          Reason.LIMIT_REACHED,
          "The completion queue of %s holds only %d connections: lower window, or add loops"
              .formatted(device.name(), room));
    }
  }

  void remove(Endowment user, LocalMemory memory, @Nullable ProtectionDomain domain) {
    if (shared == null) {
      close(memory);
    } else {
      memory.closeNested(domain);
    }
    users.remove(user);
    retireIfFailed();
  }

  void close() {
    failed = true;
    if (events != null) {
      events.close();
      loop.unwatch(Objects.requireNonNull(completions));
    }
    if (shared != null) {
      close(shared);
    }
    newControl().submit(() -> Teardown.close(completions), _ -> {});
  }

  private LocalMemory newMemory() {
    LocalMemory memory =
        new LocalMemory(device, newControl(), all.spares, settings.window, settings.bufferBytes);
    all.pools.add(memory.pool());
    return memory;
  }

  private void close(LocalMemory memory) {
    all.pools.remove(memory.pool());
    memory.close();
  }

  /** The completions that one connection can have waiting. */
  private int entriesEach() {
    return settings.window + sendDepth(settings.window);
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
    if (cause != null) {
      onFault(event.port(), event.queuePair(), cause);
    }
  }

  /**
   * A port or queue pair of 0 stands for all. After a fault of all, connections get a new context.
   */
  private void onFault(int port, int queuePair, RdmaException cause) {
    failed |= port == 0 && queuePair == 0;
    retireIfFailed();
    List.copyOf(users).forEach(user -> user.onFault(port, queuePair, cause));
  }

  private void retireIfFailed() {
    if (failed && users.isEmpty()) {
      all.retire(this);
    }
  }
}

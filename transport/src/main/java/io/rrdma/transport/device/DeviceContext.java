package io.rrdma.transport.device;

import io.rrdma.cm.Address;
import io.rrdma.transport.config.TransportSettings;
import io.rrdma.transport.frame.Hello;
import io.rrdma.transport.frame.SendHeader;
import io.rrdma.transport.link.LinkShape;
import io.rrdma.transport.link.SharedReceives;
import io.rrdma.transport.link.Slabs;
import io.rrdma.transport.memory.Control;
import io.rrdma.transport.memory.LocalMemory;
import io.rrdma.transport.memory.Operations;
import io.rrdma.transport.poll.PollingLoop;
import io.rrdma.transport.quota.Quota;
import io.rrdma.verbs.Capability;
import io.rrdma.verbs.Device;
import io.rrdma.verbs.DeviceEvent;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.engine.Pinning;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** What one loop has on one device: completion queues, and the memory that connections share. */
final class DeviceContext {
  /** How many times as many buffers a window may grow to. */
  private static final int GROWTH = 16;

  /** The same where every slot of a queue is locked memory, used or not. Such links are short. */
  private static final int PINNED_GROWTH = 4;

  private static final int MOST_WIDE_COMPLETIONS = 4096;

  /** A send pool that all connections share locks at most so much. */
  private static final int MOST_LOCKED_POOL_BYTES = 8 << 20;

  final Slabs slabs;

  private final LoopDevices all;
  private final TransportSettings settings;
  private final PollingLoop loop;
  private final Device device;
  private final Executor controlCalls;
  private final Control control;
  private final Set<Endowment> users = new HashSet<>();
  private final LinkShape shape;
  private final CompletionQueues queues;

  /** The room that each completion queue has for wide buffers, of which the loop has as many. */
  private final Quota wideEntries;

  /** The loop's own domain, which no peer reaches. */
  private final LocalMemory common;

  /** False if a domain's keys work for all its peers, so that connections cannot share one. */
  private final boolean nests;

  private volatile @Nullable ReceiveStock stock;
  private Device.@Nullable Registration events;
  private boolean suitsStock;
  private boolean failed;

  DeviceContext(LoopDevices all, Device device, Executor controlCalls) {
    this.all = all;
    this.device = device;
    this.controlCalls = controlCalls;
    settings = all.settings;
    loop = all.loop;
    control = newControl();
    slabs = new Slabs(device, all.ledger, all.spares);
    boolean crowd = settings.plannedConnections > TransportSettings.USUAL_CONNECTIONS;
    // A device that pins cannot grant read-only memory in a nested domain, so there it takes a
    // need.
    nests = device.supports(Capability.NESTED_DOMAINS) && (!slabs.locks() || crowd);
    int window = settings.window;
    boolean seldom =
        device instanceof Pinning adapter
            ? adapter.freesUnsignalledBuffers()
            : settings.engineOptions.adapterTestMode();
    LinkShape narrow =
        seldom ? LinkShape.signallingSeldom(window) : LinkShape.signallingEach(window);
    long wideBytes = Math.min(settings.maxWindowBytes, WindowMemory.allowance(device));
    int eachBytes =
        slabs.locks() ? settings.bufferBytes : SendHeader.wideBytes(settings.bufferBytes);
    int room = Math.min(MOST_WIDE_COMPLETIONS, device.attributes().maxCompletionEntries() / 4);
    wideEntries = Quota.of(Math.min(room, wideBytes / eachBytes));
    shape = widen(narrow, wideBytes / SendHeader.wideBytes(settings.bufferBytes));
    suitsStock = ReceiveStock.suits(device, nests);
    queues =
        new CompletionQueues(
            device,
            loop,
            Math.min(
                settings.maxConnections + settings.reservedConnections(),
                settings.plannedConnections / 8 + settings.plannedConnections),
            slabs.locks() && !crowd);
    int mostBuffers = Math.max(2 * window, MOST_LOCKED_POOL_BYTES / settings.bufferBytes);
    common = newMemory(control, slabs.locks() ? mostBuffers : Integer.MAX_VALUE);
  }

  /** The send-queue slots of one connection. */
  static int sendDepth(LinkShape shape) {
    return shape.sendDepth() + Operations.SLOTS;
  }

  LinkShape shape() {
    return shape;
  }

  boolean serves(Device wanted) {
    return device.equals(wanted) && !isSpent();
  }

  Control newControl() {
    return all.newControl(controlCalls);
  }

  /** Returns the memory for the new user's local work. */
  LocalMemory add(Endowment user) {
    users.add(user);
    return nests ? common : newMemory(newControl(), shape.places());
  }

  /** Returns a domain that no other peer reaches. Part of a control call. */
  ProtectionDomain openDomain(LocalMemory memory) {
    return nests ? memory.open().nest() : memory.open();
  }

  /** Returns the shared receives if the device suits them. Part of a control call. */
  synchronized @Nullable ReceiveStock openStock() {
    try {
      if (stock == null && suitsStock) {
        stock = new ReceiveStock(all, slabs, common.open(), control);
      }
    } catch (RdmaException e) {
      if (e.reason() != Reason.UNSUPPORTED) {
        throw e;
      }
      suitsStock = false; // A kernel may have such queues where an older provider has none.
    }
    return stock;
  }

  /** After {@link #openStock}, takes a place in a completion queue. Part of a control call. */
  CompletionQueues.Queue takePlace() {
    ReceiveStock shared = stock;
    int each = sendDepth(shape.withMostWide(0)) + (shared == null ? settings.window : 0);
    return queues.take(each, (int) wideEntries.limit() + (shared == null ? 0 : shared.most));
  }

  /** Where a connection's windows get the memory to grow. */
  WindowMemory newWindowMemory(Control own, ProtectionDomain domain, Address peer) {
    return new WindowMemory(
        device, slabs, own, domain, all.windows.hostPart(peer), wideEntries.hostPart(peer));
  }

  /** Starts to use what control calls have made, and returns the shared receives if there are. */
  @Nullable SharedReceives activate(CompletionQueues.Queue queue) {
    queues.watch(queue, cause -> onFault(0, 0, RdmaException.of(cause)));
    if (events == null) {
      events = device.onEvent(event -> loop.driver().execute(() -> onEvent(event)));
      if (nests) {
        common.grow();
      }
    }
    ReceiveStock shared = stock;
    return shared == null ? null : shared.activate(cause -> onFault(0, 0, cause));
  }

  /** Gives back the pool of a connection that is quiet, unless that is the loop's. */
  void shrink(LocalMemory memory) {
    if (!nests) {
      memory.shrink();
    }
  }

  void remove(Endowment user, LocalMemory memory, @Nullable ProtectionDomain domain) {
    if (nests) {
      memory.closeNested(domain);
    } else {
      close(memory);
    }
    users.remove(user);
    retireIfSpent();
  }

  void skipDrains() {
    List.copyOf(users).forEach(Endowment::skipDrain);
  }

  void close() {
    failed = true;
    if (events != null) {
      events.close();
    }
    queues.unwatchAll();
    ReceiveStock shared = stock;
    if (shared != null) {
      shared.close();
    }
    close(common);
    control.submit(queues::close, _ -> {});
  }

  /** Lets each direction have as many wide buffers as the memory and the send queue allow. */
  private LinkShape widen(LinkShape narrow, long buffers) {
    int most = narrow.window() * (slabs.locks() ? PINNED_GROWTH : GROWTH);
    most = (int) Math.min(Math.min(most, Hello.MAX_WINDOW), Math.min(buffers, wideEntries.limit()));
    LinkShape wide = narrow.withMostWide(most);
    return most > narrow.window() && sendDepth(wide) <= device.attributes().maxQueueDepth()
        ? wide
        : narrow;
  }

  private LocalMemory newMemory(Control own, int mostBuffers) {
    var memory =
        new LocalMemory(device, own, slabs, settings.window, settings.bufferBytes, mostBuffers);
    all.pools.add(memory.pool());
    return memory;
  }

  private void close(LocalMemory memory) {
    all.pools.remove(memory.pool());
    memory.close();
  }

  private void onEvent(DeviceEvent event) {
    ReceiveStock shared = stock;
    if (shared != null && event.type() == DeviceEvent.Type.QP_LAST_WQE_REACHED) {
      shared.onLastReceive(event.queuePair());
    } else if (event.sharedQueue() != 0
        && (shared == null || event.sharedQueue() != shared.queue.number())) {
      return;
    } else if (shared != null && event.type() == DeviceEvent.Type.SRQ_LIMIT_REACHED) {
      shared.onLow();
    }
    RdmaException cause =
        switch (event.type()) {
          case QP_ACCESS_ERROR ->
              new RdmaException(
                  Reason.ACCESS_DENIED,
                  "The peer used memory that is not granted to it, or no longer: the connection is ended");
          case QP_FATAL, QP_REQUEST_ERROR, PORT_ERROR, CQ_ERROR, SRQ_ERROR, DEVICE_FATAL ->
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
    retireIfSpent();
    List.copyOf(users).forEach(user -> user.onFault(port, queuePair, cause));
  }

  /** Whether new connections need a new context. */
  private boolean isSpent() {
    ReceiveStock shared = stock;
    return failed || (shared != null && shared.isWorn());
  }

  /** Posted receives go only with their queue, so with the last connection a grown one goes too. */
  private void retireIfSpent() {
    ReceiveStock shared = stock;
    if (users.isEmpty() && (isSpent() || (shared != null && shared.isGrown()))) {
      all.retire(this);
    }
  }
}

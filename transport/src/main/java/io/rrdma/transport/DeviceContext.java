package io.rrdma.transport;

import io.rrdma.transport.flow.ReceiveWindow;
import io.rrdma.transport.pool.SendPool;
import io.rrdma.transport.pool.Slab;
import io.rrdma.verbs.CompletionQueue;
import io.rrdma.verbs.Device;
import io.rrdma.verbs.DeviceEvent;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.driver.ErrorLog;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What one loop has on one device: a protection domain, a completion queue and a send pool. */
final class DeviceContext {
  private static final ErrorLog ERRORS = new ErrorLog(DeviceContext.class);
  private static final long GROWTH_RETRY_NS = 1_000_000_000;

  final Device device;
  final boolean blocks;
  final SendPool pool;
  final ControlQueue control;

  private final Worker worker;
  private final IdentityHashMap<LocalRegion, Registration> registrations = new IdentityHashMap<>();
  private @Nullable ProtectionDomain domain;
  private @Nullable CompletionQueue completions;
  private @Nullable Slab grown;
  private Device.@Nullable Registration events;
  private boolean growing;
  private long growthFailedNs = System.nanoTime() - GROWTH_RETRY_NS;
  private int users;
  private boolean failed;

  DeviceContext(Worker worker, Device device, boolean blocks) {
    this.worker = worker;
    this.device = device;
    this.blocks = blocks;
    control = new ControlQueue(worker);
    pool = new SendPool(worker.settings.bufferBytes, this::grow);
  }

  /** The send-queue slots of one connection. */
  static int sendDepth(int window) {
    return window + ReceiveWindow.CREDIT_SLOTS + ReceiveWindow.OPERATION_SLOTS;
  }

  /** Makes what is still missing. Part of a control call. */
  synchronized void open() {
    if (domain == null) {
      domain = device.allocateProtectionDomain();
    }
    if (completions == null) {
      completions = createCompletionQueue();
    }
    if (events == null && grown == null) {
      grown = newSlab();
    }
  }

  /** Starts to use what {@link #open} made, on the loop. */
  void activate() {
    if (events == null) {
      synchronized (this) {
        events = device.onEvent(event -> worker.loop.driver().execute(() -> onEvent(event)));
        addGrown();
      }
      worker.loop.watch(completions());
    }
  }

  ProtectionDomain domain() {
    return Objects.requireNonNull(domain);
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

  /** The region's registration here, which starts at its first use. */
  Registration registration(LocalRegion region) {
    Registration known = registrations.get(region);
    if (known == null) {
      known = new Registration(this, worker.loop, region);
      registrations.put(region, known);
      known.start();
    }
    return known;
  }

  void forget(LocalRegion region) {
    registrations.remove(region);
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
    new ArrayList<>(registrations.values()).forEach(Registration::release);
    control.submit(
        blocks,
        () -> {
          List<@Nullable AutoCloseable> all = new ArrayList<>(pool.slabs());
          all.add(grown);
          all.add(completions);
          all.add(domain);
          Teardown.closeAll(all);
        },
        _ -> {});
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

  private Slab newSlab() {
    return new Slab(domain(), Slab.allocate(worker.settings.window * worker.settings.bufferBytes));
  }

  private void grow() {
    if (growing || System.nanoTime() - growthFailedNs < GROWTH_RETRY_NS) {
      return;
    }
    growing = true;
    control.submit(
        blocks,
        () -> grown = newSlab(),
        failure -> {
          growing = false;
          addGrown();
          if (failure != null) {
            growthFailedNs = System.nanoTime();
            ERRORS.report(
                "The send pool cannot grow, so connections share what it has",
                String.valueOf(failure.getMessage()));
          }
        });
  }

  private void addGrown() {
    if (grown != null) {
      pool.add(grown);
      grown = null;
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

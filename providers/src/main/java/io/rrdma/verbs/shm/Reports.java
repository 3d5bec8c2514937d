package io.rrdma.verbs.shm;

import io.rrdma.verbs.engine.Endpoint;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Carries an endpoint's events, in order, from whichever thread polls to the driver's. */
final class Reports {
  private static final long LATE_NS = TimeUnit.MILLISECONDS.toNanos(2);

  private final Port port;
  private final Queue<Consumer<Endpoint.Events>> pending = new ConcurrentLinkedQueue<>();
  private Endpoint.@Nullable Events events;

  Reports(Port port) {
    this.port = port;
  }

  /** Sets who is told, or with null ends the telling. On the driver's thread. */
  void observe(Endpoint.@Nullable Events observer) {
    events = observer;
    if (observer != null && !pending.isEmpty()) {
      port.driver.execute(this::deliver);
    }
  }

  void add(Consumer<Endpoint.Events> report) {
    pending.add(report);
    port.driver.execute(this::deliver);
  }

  /** Adds an event that the adapter test mode lets the first receives overtake. */
  void addLate(Consumer<Endpoint.Events> report) {
    pending.add(report);
    port.device.later(LATE_NS, () -> port.driver.execute(this::deliver));
  }

  private void deliver() {
    while (events != null && !pending.isEmpty()) {
      pending.remove().accept(events);
    }
  }
}

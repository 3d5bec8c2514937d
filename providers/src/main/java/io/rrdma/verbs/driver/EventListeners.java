package io.rrdma.verbs.driver;

import io.rrdma.verbs.Device;
import io.rrdma.verbs.DeviceEvent;
import io.rrdma.verbs.report.ErrorLog;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/** A device's event listeners, called one at a time and under no lock. Any thread may call. */
public final class EventListeners {
  private static final ErrorLog ERRORS = new ErrorLog(EventListeners.class);
  private static final DeviceEvent CLOSED = new DeviceEvent(DeviceEvent.Type.CLOSED, 0, 0);

  private final List<Consumer<DeviceEvent>> listeners = new CopyOnWriteArrayList<>();
  private final Queue<DeviceEvent> pending = new ConcurrentLinkedQueue<>();
  private final AtomicInteger owed = new AtomicInteger();
  private volatile boolean closed;

  /** A listener that comes after the close is told of it at once. */
  public Device.Registration add(Consumer<DeviceEvent> listener) {
    Consumer<DeviceEvent> entry = listener.andThen(_ -> {}); // Its own object, if added twice.
    listeners.add(entry);
    if (closed) {
      publish(CLOSED);
    }
    return () -> listeners.remove(entry);
  }

  /** Delivers on this thread, unless another is delivering and so takes the event over. */
  public void publish(DeviceEvent event) {
    pending.add(event);
    if (owed.getAndIncrement() == 0) {
      do {
        deliver(pending.remove());
      } while (owed.decrementAndGet() > 0);
    }
  }

  public void close() {
    closed = true;
    publish(CLOSED);
  }

  private void deliver(DeviceEvent event) {
    for (Consumer<DeviceEvent> listener : List.copyOf(listeners)) {
      if (event.equals(CLOSED)) {
        listeners.remove(listener);
      }
      try {
        listener.accept(event);
      } catch (RuntimeException | Error e) {
        ERRORS.report("A device event's listener failed", e);
      }
    }
  }
}

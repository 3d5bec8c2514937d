package io.rrdma.verbs.soft;

import io.rrdma.verbs.Device;
import io.rrdma.verbs.DeviceEvent;
import io.rrdma.verbs.driver.Driver;
import io.rrdma.verbs.driver.ErrorLog;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;

/** Passes asynchronous events to listeners, on the driver's thread. */
final class DeviceEvents {
  private static final ErrorLog ERRORS = new ErrorLog(DeviceEvents.class);

  private final Driver driver;
  private final List<Consumer<DeviceEvent>> listeners = new CopyOnWriteArrayList<>();
  private final Queue<DeviceEvent> pending = new ConcurrentLinkedQueue<>();

  DeviceEvents(Driver driver) {
    this.driver = driver;
  }

  Device.Registration add(Consumer<DeviceEvent> listener) {

    listeners.add(listener);
    return () -> listeners.remove(listener);
  }

  void raise(DeviceEvent.Type type, int queuePair) {
    if (!listeners.isEmpty()) {
      pending.add(new DeviceEvent(type, 0, queuePair));
      driver.execute(this::deliver);
    }
  }

  void close() {
    pending.add(new DeviceEvent(DeviceEvent.Type.CLOSED, 0, 0));
    deliver();
    listeners.clear();
  }

  private void deliver() {
    for (DeviceEvent event = pending.poll(); event != null; event = pending.poll()) {
      for (Consumer<DeviceEvent> listener : listeners) {
        try {
          listener.accept(event);
        } catch (RuntimeException e) {
          ERRORS.report("A device event's listener failed", e);
        }
      }
    }
  }
}

package io.rrdma.verbs.soft;

import io.rrdma.verbs.DeviceEvent;
import io.rrdma.verbs.driver.Driver;
import io.rrdma.verbs.driver.EventListeners;

/** Takes asynchronous events out from under the lock, to listeners on the driver's thread. */
final class DeviceEvents {
  final EventListeners listeners = new EventListeners();
  private final Driver driver;

  DeviceEvents(Driver driver) {
    this.driver = driver;
  }

  void raise(DeviceEvent.Type type, int queuePair) {
    raise(new DeviceEvent(type, 0, queuePair));
  }

  void raise(DeviceEvent event) {
    driver.execute(() -> listeners.publish(event));
  }
}

package io.rrdma.verbs.shm;

import io.rrdma.verbs.ContextPool;
import io.rrdma.verbs.Device;
import io.rrdma.verbs.DeviceProvider;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.driver.Driver;
import io.rrdma.verbs.driver.DriverThread;
import io.rrdma.verbs.engine.EngineOptions;
import io.rrdma.verbs.soft.SoftDevice;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/** The device {@code shm}. Each opening is a new port, with a thread that serves its peers. */
public final class ShmDeviceProvider implements DeviceProvider {
  public ShmDeviceProvider() {}

  @Override
  public String engine() {
    return Port.NAME;
  }

  @Override
  public List<String> deviceNames() {
    return List.of(Port.NAME);
  }

  @Override
  public Device open(String name) {
    return open(name, new ContextPool(0, 0, 0));
  }

  @Override
  public Device open(String name, ContextPool pool) {
    if (!name.equals(Port.NAME)) {
      throw new RdmaException(Reason.ENVIRONMENT, "The shm engine has one device: open 'shm'");
    }
    SoftDevice device = open(EngineOptions.DEFAULTS);
    device.usePool(pool);
    return device;
  }

  static SoftDevice open(EngineOptions options) {
    DriverThread thread = new DriverThread("rrdma-shm");
    Driver driver = thread.driver();
    try {
      var fabric =
          CompletableFuture.supplyAsync(() -> new ShmFabric(driver, options), driver).join();
      SoftDevice device = fabric.device;
      device.closeWith(
          () -> {
            driver.execute(fabric::close);
            thread.close();
          });
      return device;
    } catch (CompletionException e) {
      thread.close();
      throw e.getCause() instanceof RdmaException known ? known : e;
    }
  }
}

package io.rrdma.verbs.shm;

import io.rrdma.verbs.driver.Driver;
import io.rrdma.verbs.driver.RawMemory;
import io.rrdma.verbs.engine.EngineOptions;
import io.rrdma.verbs.soft.DeviceScheduler;
import java.nio.file.Path;
import java.util.Objects;

/** A device's place in the directory, and its share of a driver's time. */
final class Port {
  static final String NAME = "shm";

  final Driver driver;
  final DeviceScheduler scheduler;
  final Workspace workspace;
  final Directory directory;
  final PortAddress address;
  final Upkeep upkeep;

  /** On the driver's thread. */
  Port(Driver driver, EngineOptions options) {
    RawMemory.requireFlag();
    this.driver = driver;
    scheduler = new DeviceScheduler(driver, options.oneThread());
    workspace = Workspace.acquire(options);
    directory = workspace.directory;
    address = new PortAddress(workspace.id, workspace.nextNumber());
    upkeep = new Upkeep(scheduler, workspace);
  }

  /** Has a file put back if it is deleted. Needs the lock. */
  void keep(Path file, Runnable putBack) {
    upkeep.keep(file, putBack);
  }

  /** Removes this port's file from a name's or a group's directory, and that if it is empty. */
  void withdraw(Path file) {
    scheduler.locked(() -> upkeep.forget(file));
    Directory.remove(file);
    Directory.remove(Objects.requireNonNull(file.getParent()));
  }

  void close() {
    upkeep.close();
    workspace.release();
  }
}

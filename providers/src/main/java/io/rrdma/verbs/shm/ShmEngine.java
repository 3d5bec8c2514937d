package io.rrdma.verbs.shm;

import io.rrdma.verbs.driver.Driver;
import io.rrdma.verbs.engine.Allocation;
import io.rrdma.verbs.engine.Connector;
import io.rrdma.verbs.engine.Engine;
import io.rrdma.verbs.engine.EngineOptions;
import org.jspecify.annotations.Nullable;

/** Connections between processes that share a directory. */
public final class ShmEngine implements Engine {
  public ShmEngine() {}

  @Override
  public String scheme() {
    return Port.NAME;
  }

  @Override
  public Connector open(Driver driver, EngineOptions options) {
    return new ShmFabric(driver, options).connector;
  }

  @Override
  public @Nullable Allocation allocate(long bytes, EngineOptions options) {
    return SharedMemory.allocate(bytes, options);
  }
}

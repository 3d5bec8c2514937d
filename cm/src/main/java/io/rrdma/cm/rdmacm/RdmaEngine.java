package io.rrdma.cm.rdmacm;

import io.rrdma.verbs.driver.Driver;
import io.rrdma.verbs.engine.Connector;
import io.rrdma.verbs.engine.Engine;
import io.rrdma.verbs.engine.EngineOptions;

/** InfiniBand, RoCE and iWARP devices, through the kernel's connection manager. */
public final class RdmaEngine implements Engine {
  public RdmaEngine() {}

  @Override
  public String scheme() {
    return "rdma";
  }

  @Override
  public Connector open(Driver driver, EngineOptions options) {
    return new RdmaConnector(driver);
  }
}

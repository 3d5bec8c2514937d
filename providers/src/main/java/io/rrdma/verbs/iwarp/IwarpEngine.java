package io.rrdma.verbs.iwarp;

import io.rrdma.verbs.driver.Driver;
import io.rrdma.verbs.engine.Connector;
import io.rrdma.verbs.engine.Engine;
import io.rrdma.verbs.engine.EngineOptions;

/** iWARP on the JDK's sockets, which needs no adapter and no native library. */
public final class IwarpEngine implements Engine {

  public IwarpEngine() {}

  @Override
  public String scheme() {
    return Host.SCHEME;
  }

  @Override
  public Connector open(Driver driver, EngineOptions options) {
    return new IwarpConnector(driver, options, MpaAcceptor.Limits.DEFAULTS);
  }
}

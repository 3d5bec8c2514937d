package io.rrdma.verbs.engine;

import io.rrdma.verbs.driver.Driver;
import java.util.List;
import java.util.ServiceLoader;
import org.jspecify.annotations.Nullable;

/** One scheme of addresses. Making an instance loads no library and opens nothing. */
public interface Engine {
  String scheme();

  /** Starts the engine on a driver, from the driver's thread. */
  Connector open(Driver driver, EngineOptions options);

  /**
   * Allocates zeroed, page-aligned memory that this engine's peers can read without the owner's
   * help once it is registered. Any thread may call.
   *
   * @return null if the engine has no such memory, or no room
   */
  default @Nullable Allocation allocate(long bytes, EngineOptions options) {
    return null;
  }

  /** Every installed engine. */
  static List<Engine> all() {
    return ServiceLoader.load(Engine.class, Engine.class.getClassLoader()).stream()
        .map(ServiceLoader.Provider::get)
        .toList();
  }
}

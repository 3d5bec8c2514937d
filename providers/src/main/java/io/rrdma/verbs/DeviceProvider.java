package io.rrdma.verbs;

import java.util.List;
import java.util.Optional;

/** Lists and opens one engine's devices. {@link Devices} finds providers by service loading. */
public interface DeviceProvider {
  /** The engine's name, which is also the scheme of its addresses. */
  String engine();

  /**
   * Lists the names of the devices, which is empty if there is none.
   *
   * @throws RdmaException if the engine cannot run on this machine
   */
  List<String> deviceNames();

  /** Opens a listed device for use by any thread. */
  Device open(String name);

  /**
   * The file of the native library that the engine loads, whose name ends in its version: {@code
   * libibverbs.so.1.14.44.0} is from rdma-core 44.0. Empty if it needs none, or that is missing.
   */
  default Optional<String> library() {
    return Optional.empty();
  }

  /** Opens a listed device with a pool for its {@code POOLED} queue pairs. */
  default Device open(String name, ContextPool pool) {
    throw new UnsupportedCapabilityException(name, Capability.CONTEXT_POOL);
  }
}

package io.rrdma.verbs;

import java.util.List;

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
}

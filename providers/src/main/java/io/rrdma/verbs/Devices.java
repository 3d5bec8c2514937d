package io.rrdma.verbs;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.ServiceLoader;

/** Finds and opens devices without a connection manager. */
public final class Devices {
  private Devices() {}

  /** One provider for each engine, ordered by name. */
  public static List<DeviceProvider> providers() {
    return ServiceLoader.load(DeviceProvider.class, Devices.class.getClassLoader()).stream()
        .map(ServiceLoader.Provider::get)
        .sorted(Comparator.comparing(DeviceProvider::engine))
        .toList();
  }

  /** Opens the device of that name, such as {@code mlx5_0} or {@code shm}. */
  public static Device open(String name) {
    return providerOf(name).open(name.strip());
  }

  /** Opens a device with a pool for its {@code POOLED} queue pairs. */
  public static Device open(String name, ContextPool pool) {
    return providerOf(name).open(name.strip(), pool);
  }

  private static DeviceProvider providerOf(String name) {
    List<String> found = new ArrayList<>();
    StringBuilder problems = new StringBuilder();
    for (DeviceProvider provider : providers()) {
      List<String> names;
      try {
        names = provider.deviceNames();
      } catch (RdmaException e) {
        problems.append(". ").append(e.getMessage());
        continue;
      }
      if (names.contains(name.strip())) {
        return provider;
      }
      found.addAll(names);
    }
    throw new RdmaException(
        RdmaException.Reason.ENVIRONMENT,
        "There is no device '" + name + "': choose one of " + found + problems);
  }
}

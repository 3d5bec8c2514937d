package io.rrdma.cli.verbs;

import io.rrdma.cli.console.CommandFailure;
import io.rrdma.verbs.Device;
import io.rrdma.verbs.DeviceProvider;
import io.rrdma.verbs.Devices;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** A mixin for the device that a command works on. */
public final class DeviceChoice {
  @Option(
      names = {"-d", "--ib-dev", "--device"},
      paramLabel = "NAME",
      description = "The device (the first RDMA device).")
  private @Nullable String name;

  public Device open() {
    if (name != null) {
      return Devices.open(name);
    }
    for (DeviceProvider provider : Devices.providers()) {
      List<String> names = provider.engine().equals("rdma") ? provider.deviceNames() : List.of();
      if (!names.isEmpty()) {
        return provider.open(names.getFirst());
      }
    }
    throw new CommandFailure("There is no RDMA device: see `rrdma doctor`, or give -d shm");
  }
}

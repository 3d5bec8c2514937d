package io.rrdma.verbs.ibv;

import io.rrdma.verbs.ContextPool;
import io.rrdma.verbs.Device;
import io.rrdma.verbs.DeviceProvider;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.ffi.Errno;
import io.rrdma.verbs.ffi.Field;
import io.rrdma.verbs.report.Text;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The devices that libibverbs finds. */
public final class IbvProvider implements DeviceProvider {
  /** What to do about a machine with no device. */
  public static final String ADD_A_DEVICE =
      "Load the adapter's driver and install ibverbs-providers, add a software device with"
          + " `rdma link add rxe0 type rxe netdev eth0`, or use a shm:// or iwarp:// address";

  public IbvProvider() {}

  @Override
  public String engine() {
    return "rdma";
  }

  @Override
  public List<String> deviceNames() {
    return withDevices(devices -> devices.keySet().stream().sorted().toList());
  }

  @Override
  public Device open(String name) {
    return openListed(name, null);
  }

  @Override
  public Device open(String name, ContextPool pool) {
    return openListed(name, pool);
  }

  @Override
  public Optional<String> library() {
    try {
      return Optional.of(Verbs.LIBRARY.fileOf("ibv_open_device").getFileName().toString());
    } catch (IOException | RdmaException e) {
      return Optional.empty();
    }
  }

  private static Device openListed(String name, @Nullable ContextPool pool) {
    return withDevices(
        devices -> {
          Long device = devices.get(name);
          if (device == null) {
            throw new RdmaException(
                Reason.ENVIRONMENT,
                "There is no RDMA device '%s'. %s"
                    .formatted(
                        Text.printable(name),
                        devices.isEmpty() ? ADD_A_DEVICE : "Choose one of " + devices.keySet()));
          }
          return new IbvDevice(device, pool, false);
        });
  }

  /** The pointers are good until {@code use} returns. */
  private static <T> T withDevices(Function<Map<String, Long>, T> use) {
    long list = Verbs.call("ibv_get_device_list", 0).pointer(IbvProvider::cannotList);
    try {
      Map<String, Long> devices = new LinkedHashMap<>();
      for (long at = list; Field.POINTER.get(at) != 0; at += Long.BYTES) {
        devices.put(IbvContext.NAME.getText(Field.POINTER.get(at)), Field.POINTER.get(at));
      }
      return use.apply(devices);
    } finally {
      Verbs.call("ibv_free_device_list", list);
    }
  }

  private static RdmaException cannotList(int errno) {
    return errno == Errno.ENOSYS
        ? new RdmaException(
            Reason.ENVIRONMENT,
            "There is no RDMA device: the kernel has no ib_uverbs module loaded. " + ADD_A_DEVICE)
        : Errno.failure("list the RDMA devices", errno);
  }
}

package io.rrdma.verbs.ibv;

import io.rrdma.verbs.Capability;
import io.rrdma.verbs.ContextPool;
import io.rrdma.verbs.Device;
import io.rrdma.verbs.DeviceAttributes;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.UnsupportedCapabilityException;
import io.rrdma.verbs.ffi.Abi;
import io.rrdma.verbs.ffi.Errno;
import io.rrdma.verbs.ffi.FastCall;
import io.rrdma.verbs.ffi.Field;
import io.rrdma.verbs.ffi.Gate;
import io.rrdma.verbs.ffi.Handle;
import io.rrdma.verbs.ffi.PageAdvice;
import io.rrdma.verbs.ffi.Struct;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * An open {@code ibv_context}, which is all that a device's objects know of it. Nobody else uses
 * the context, so we alone read its events.
 */
final class IbvContext {
  private static final Struct LISTED = Abi.opaque("ibv_device");
  static final Field NAME = LISTED.field("name", 24, 64);
  private static final Field FILE = LISTED.field("dev_name", 88, 64);
  private static final Field SYSFS = LISTED.field("ibdev_path", 408, 256);

  /** The calls that the header inlines end in pointers of this struct, which differ by provider. */
  static final Struct STRUCT = Abi.opaque("ibv_context");

  static final Field DEVICE = STRUCT.field("device", 0, 8);

  /** What the application knows it as. */
  final Device device;

  final Handle handle;
  final boolean hasPool;
  final int numaNode;

  /** The send gates of the UD queue pairs, inside which address handles are used. */
  final Set<Gate> datagramGates = ConcurrentHashMap.newKeySet();

  private final SiwOffsets offsets = new SiwOffsets();
  private final String name;
  private final DeviceQueries.Description description;

  IbvContext(Device device, long listed, @Nullable ContextPool pool, EventReader events) {
    this.device = device;
    name = NAME.getText(listed);
    numaNode = PageAdvice.nodeOf(SYSFS.getText(listed));
    hasPool = pool != null;
    if (hasPool && !Hns.hasPool(listed)) {
      throw new UnsupportedCapabilityException(name, Capability.CONTEXT_POOL);
    }
    handle =
        Handle.create(
            "device " + name,
            List.of(),
            () ->
                (pool == null ? Verbs.call("ibv_open_device", listed) : Hns.open(listed, pool))
                    .pointer(errno -> cannotOpen(listed, errno)),
            context -> {
              events.stop();
              offsets.free();
              return Verbs.call("ibv_close_device", context);
            });
    try {
      description = DeviceQueries.describe(address(), DEVICE.get(address()), name);
      offsets.cover(address(), description.attributes().vendorId());
      events.start(address());
    } catch (RuntimeException e) {
      handle.close();
      throw e;
    }
  }

  long address() {
    return handle.address();
  }

  /** One of the provider's functions for the message path. */
  FastCall function(Field pointer) {
    return new FastCall(pointer.get(address()));
  }

  DeviceAttributes attributes() {
    return description.attributes();
  }

  /**
   * Whether the attributes promise a capability. Unlike {@link Device#supports}, it tries nothing.
   */
  boolean declares(Capability capability) {
    return description.capabilities().contains(capability);
  }

  void require(Capability capability) {
    device.require(capability);
  }

  int checkPort(int number) {
    return Arguments.inRange("port of " + name, number, 1, attributes().ports());
  }

  RdmaException foreign(String what) {
    return Arguments.invalid(
        "The %s belongs to another device: make it on this %s".formatted(what, name));
  }

  /** The device's name. */
  @Override
  public String toString() {
    return name;
  }

  /** Whatever is wrong with the device file, libibverbs tries another name and reports ENOENT. */
  private static RdmaException cannotOpen(long listed, int errno) {
    String action = "open the device " + NAME.getText(listed);
    Path file = Path.of("/dev/infiniband", FILE.getText(listed));
    if (errno != Errno.ENOENT) {
      return Errno.failure(action, errno);
    }
    return Files.notExists(file)
        ? new RdmaException(
            RdmaException.Reason.ENVIRONMENT,
            "Cannot %s: there is no %s. Give the container that file".formatted(action, file))
        : Errno.failure(action + " through " + file, Errno.EACCES);
  }
}

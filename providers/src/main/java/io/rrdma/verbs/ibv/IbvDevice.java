package io.rrdma.verbs.ibv;

import io.rrdma.verbs.Capability;
import io.rrdma.verbs.CompletionQueue;
import io.rrdma.verbs.ContextPool;
import io.rrdma.verbs.Device;
import io.rrdma.verbs.DeviceAttributes;
import io.rrdma.verbs.DeviceEvent;
import io.rrdma.verbs.GidEntry;
import io.rrdma.verbs.PortAttributes;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.UnsupportedCapabilityException;
import io.rrdma.verbs.XrcDomain;
import io.rrdma.verbs.ffi.Errno;
import io.rrdma.verbs.ffi.Gate;
import io.rrdma.verbs.ffi.Handle;
import io.rrdma.verbs.ibv.DeviceLayouts.Context;
import io.rrdma.verbs.ibv.DeviceLayouts.Listed;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** An open context of libibverbs. Nobody else uses the context, so we alone read its events. */
public final class IbvDevice implements Device {
  /**
   * What tells devices apart: names change, and twins share a GUID.
   *
   * @param index the kernel's stable index, or -1 if it has none
   */
  public record Identity(int index, long guid) {
    /** Of the device behind an {@code ibv_context}. */
    public static Identity of(long context) {
      long device = Context.DEVICE.get(context);
      return new Identity(
          Verbs.LIBRARY.has("ibv_get_device_index")
              ? Verbs.call("ibv_get_device_index", device).intValue()
              : -1,
          Verbs.call("ibv_get_device_guid", device).value());
    }
  }

  final Handle handle;
  final DeviceEvents events;
  final boolean hasPool;

  /** The send gates of the UD queue pairs, inside which address handles are used. */
  final Set<Gate> datagramGates = ConcurrentHashMap.newKeySet();

  private final String name;
  private final boolean managed;
  private final DeviceAttributes attributes;
  private final Set<Capability> declared;
  private final Capabilities capabilities;

  IbvDevice(long device, @Nullable ContextPool pool, boolean managed) {
    this.managed = managed;
    String listed = Listed.NAME.getText(device);
    name = listed;
    hasPool = pool != null;
    if (hasPool && !Hns.hasPool(device)) {
      throw new UnsupportedCapabilityException(listed, Capability.CONTEXT_POOL);
    }
    DeviceEvents reader = new DeviceEvents();
    events = reader;
    handle =
        Handle.create(
            "device " + listed,
            List.of(),
            () ->
                (pool == null ? Verbs.call("ibv_open_device", device) : Hns.open(device, pool))
                    .pointer(errno -> cannotOpen(device, errno)),
            context -> {
              reader.stop();
              return Verbs.call("ibv_close_device", context);
            });
    try {
      long context = handle.address();
      DeviceQueries.Description description = DeviceQueries.describe(context, name);
      attributes = description.attributes();
      declared = description.capabilities();
      reader.start(context);
    } catch (RuntimeException e) {
      handle.close();
      throw e;
    }
    capabilities = new Capabilities(this, declared);
  }

  /** Opens a context of our own on the device behind librdmacm's. End it with {@link #destroy}. */
  public static IbvDevice openBeside(long context) {
    return new IbvDevice(Context.DEVICE.get(context), null, true);
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public DeviceAttributes attributes() {
    return attributes;
  }

  @Override
  public boolean supports(Capability capability) {
    return capabilities.has(capability);
  }

  @Override
  public PortAttributes port(int number) {
    return handle.call(context -> DeviceQueries.port(context, checkPort(number)));
  }

  @Override
  public List<GidEntry> gids(int port) {
    return handle.call(context -> DeviceQueries.gids(context, checkPort(port)));
  }

  @Override
  public ProtectionDomain allocateProtectionDomain() {
    return IbvProtectionDomain.allocate(this);
  }

  @Override
  public ProtectionDomain allocateShortProtectionDomain() {
    require(Capability.SHORT_DOMAIN_NUMBERS);
    return Mana.allocateShortDomain(this);
  }

  @Override
  public XrcDomain openXrcDomain(@Nullable Path file, XrcDomain.Mode mode) {
    require(Capability.XRC);
    return new IbvXrcDomain(this, file, mode);
  }

  @Override
  public CompletionQueue createCompletionQueue(int entries, Runnable onNotification) {
    return new IbvCompletionQueue(this, entries, onNotification);
  }

  @Override
  public Registration onEvent(Consumer<DeviceEvent> listener) {
    return events.listeners.add(listener);
  }

  @Override
  public void close() {
    if (!managed) {
      handle.close();
      events.listeners.close();
    }
  }

  /** Closes the device with everything that is left on it. */
  public void destroy() {
    handle.closeWithChildren();
    events.listeners.close();
  }

  @Override
  public String toString() {
    return name;
  }

  /** Whether the attributes promise a capability. Unlike {@link #supports}, this tries nothing. */
  boolean declares(Capability capability) {
    return declared.contains(capability);
  }

  int checkPort(int number) {
    return Arguments.inRange("port of " + name, number, 1, attributes.ports());
  }

  /** Whatever is wrong with the device file, libibverbs tries another name and reports ENOENT. */
  private static RdmaException cannotOpen(long device, int errno) {
    String action = "open the device " + Listed.NAME.getText(device);
    Path file = Path.of("/dev/infiniband", Listed.FILE.getText(device));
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

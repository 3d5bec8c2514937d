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
import io.rrdma.verbs.XrcDomain;
import io.rrdma.verbs.driver.EventListeners;
import io.rrdma.verbs.engine.Pinning;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A device of libibverbs. */
public final class IbvDevice implements Device, Pinning {
  /**
   * What tells devices apart: names change, and twins share a GUID.
   *
   * @param index the kernel's stable index, or -1 if it has none
   */
  public record Identity(int index, long guid) {
    /** Of the device behind an {@code ibv_context}. */
    public static Identity of(long context) {
      long device = IbvContext.DEVICE.get(context);
      return new Identity(
          Verbs.LIBRARY.has("ibv_get_device_index")
              ? Verbs.call("ibv_get_device_index", device).intValue()
              : -1,
          Verbs.call("ibv_get_device_guid", device).value());
    }
  }

  final IbvContext context;
  private final EventListeners listeners = new EventListeners();
  private final EventReader events = new EventReader(listeners::publish);
  private final Trials trials;
  private final boolean managed;

  IbvDevice(long listed, @Nullable ContextPool pool, boolean managed) {
    this.managed = managed;
    context = new IbvContext(this, listed, pool, events);
    trials = new Trials(context);
  }

  /** Opens a context of our own on the device behind librdmacm's. End it with {@link #destroy}. */
  public static IbvDevice openBeside(long context) {
    return new IbvDevice(IbvContext.DEVICE.get(context), null, true);
  }

  @Override
  public long lockableBytes() {
    long limit = LockedMemory.limit();
    return limit < 0 ? Long.MAX_VALUE : limit;
  }

  /** siw lends such a buffer to TCP, which may read it until the peer has acknowledged it. */
  @Override
  public boolean freesUnsignalledBuffers() {
    return attributes().vendorId() != SiwOffsets.VENDOR;
  }

  @Override
  public int numaNode() {
    return context.numaNode;
  }

  @Override
  public String name() {
    return context.toString();
  }

  @Override
  public DeviceAttributes attributes() {
    return context.attributes();
  }

  /** Where no attribute tells, the first question is answered by trying. */
  @Override
  public boolean supports(Capability capability) {
    return trials.supports(capability);
  }

  @Override
  public PortAttributes port(int number) {
    return context.handle.call(raw -> DeviceQueries.port(raw, context.checkPort(number)));
  }

  @Override
  public List<GidEntry> gids(int port) {
    return context.handle.call(raw -> DeviceQueries.gids(raw, context.checkPort(port)));
  }

  @Override
  public ProtectionDomain allocateProtectionDomain() {
    return IbvProtectionDomain.allocate(context);
  }

  @Override
  public ProtectionDomain allocateShortProtectionDomain() {
    require(Capability.SHORT_DOMAIN_NUMBERS);
    return Mana.allocateShortDomain(context);
  }

  @Override
  public XrcDomain openXrcDomain(@Nullable Path file, XrcDomain.Mode mode) {
    require(Capability.XRC);
    return new IbvXrcDomain(context, file, mode);
  }

  @Override
  public CompletionQueue createCompletionQueue(int entries, Runnable onNotification) {
    return new IbvCompletionQueue(context, events, entries, onNotification);
  }

  @Override
  public Registration onEvent(Consumer<DeviceEvent> listener) {
    return listeners.add(listener);
  }

  @Override
  public void close() {
    if (!managed) {
      context.handle.close();
      listeners.close();
    }
  }

  /** Closes the device with everything that is left on it. */
  public void destroy() {
    context.handle.closeWithChildren();
    listeners.close();
  }

  @Override
  public String toString() {
    return context.toString();
  }
}

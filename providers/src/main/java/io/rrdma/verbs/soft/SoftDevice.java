package io.rrdma.verbs.soft;

import io.rrdma.verbs.Capability;
import io.rrdma.verbs.CompletionQueue;
import io.rrdma.verbs.ContextPool;
import io.rrdma.verbs.Device;
import io.rrdma.verbs.DeviceAttributes;
import io.rrdma.verbs.DeviceEvent;
import io.rrdma.verbs.GidEntry;
import io.rrdma.verbs.MemoryAccess;
import io.rrdma.verbs.PortAttributes;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.QueueStatistics;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.Transition;
import io.rrdma.verbs.XrcDomain;
import io.rrdma.verbs.engine.Allocation;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.EnumSet;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A device with no thread of its own. It makes the verbs objects, and knows them by number. */
public final class SoftDevice extends SoftResource implements Device {
  final Fabric fabric;
  final DeviceCore core;
  final NumberTable<SoftSharedQueue> sharedQueues = NumberTable.counting();
  private final NumberTable<SoftQueuePair> queuePairs = NumberTable.counting();
  private final NumberTable<SoftRegion> regions;
  private final BitSet shortNumbers = new BitSet();
  private @Nullable Runnable closer;
  private int scopes;

  /** Opens a device, on the driver's thread. Its owner ends it with {@link #shutDown}. */
  public SoftDevice(DeviceScheduler scheduler, Fabric fabric, boolean adapterTestMode) {
    super(scheduler, "device", "protection domains and completion queues");
    this.fabric = fabric;
    core = new DeviceCore(scheduler, adapterTestMode);
    regions = core.regions;
    scheduler.driver.add(scheduler);
  }

  /** Lets the application close the device, which then runs {@code action} without the lock. */
  public void closeWith(Runnable action) {
    closer = action;
  }

  /** Gives the device a pool, before it has queue pairs. */
  public void usePool(ContextPool settings) {
    scheduler.locked(() -> core.pool = settings.unitBytes() == 0 ? null : new QueuePool(settings));
  }

  /** The queue pair of that number. Needs the lock. */
  public @Nullable QueuePairContext queuePair(int number) {
    SoftQueuePair found = queuePairs.get(number);
    return found == null ? null : found.context;
  }

  /** Creates a connection manager's queue pair: in {@code INIT}, with every remote access. */
  public SoftQueuePair createQueuePair(ProtectionDomain domain, QueuePairConfig config) {
    Checks.argument(
        equals(domain.device()), "The protection domain is not of the connection's device");
    Checks.argument(
        config.type() == QueuePair.Type.RC, "A connection manager's queue pair is of type RC");
    SoftQueuePair created = ((SoftDomain) domain).createQueuePair(config);
    created.managed = true;
    created.modify(new Transition.ToInit(1, EnumSet.allOf(MemoryAccess.class)));
    return created;
  }

  /** Closes the device with whatever is open on it, on the driver's thread. */
  public void shutDown() {
    if (isOpen()) {
      try (var _ = scheduler.lock()) {
        queuePairs.values().forEach(SoftResource::destroy);
        regions.values().forEach(SoftResource::destroy);
        scheduler.close();
      }
      core.listeners.close();
    }
  }

  @Override
  public String name() {
    return fabric.deviceName;
  }

  @Override
  public DeviceAttributes attributes() {
    return new DeviceAttributes(
        fabric.guid,
        fabric.linkLayer == PortAttributes.LinkLayer.ETHERNET,
        "software",
        0,
        0,
        1,
        Long.MAX_VALUE,
        SoftLimits.MAX_MESSAGE_BYTES,
        SoftLimits.MAX_QUEUE_PAIRS,
        SoftLimits.MAX_DEPTH,
        SoftLimits.MAX_SEGMENTS,
        SoftLimits.MAX_COMPLETIONS,
        SoftLimits.MAX_READS,
        SoftLimits.MAX_READS);
  }

  @Override
  public boolean supports(Capability capability) {
    return switch (capability) {
      case SHARED_RECEIVE_QUEUES,
          CROSS_DOMAIN_RECEIVES,
          SEND_BATCHES,
          QUEUE_STATISTICS,
          PARENT_DOMAINS,
          SHORT_DOMAIN_NUMBERS,
          NESTED_DOMAINS,
          PRIVATE_READ_SINKS ->
          true;
      case FASTER_INLINE -> false;
      default -> fabric.capabilities.contains(capability);
    };
  }

  @Override
  public PortAttributes port(int number) {
    checkPort(number);
    return new PortAttributes(1, PortAttributes.State.ACTIVE, fabric.linkLayer, SoftLimits.MTU, 0);
  }

  @Override
  public List<GidEntry> gids(int port) {
    checkPort(port);
    return fabric.gids;
  }

  @Override
  public ProtectionDomain allocateProtectionDomain() {
    return create(() -> new SoftDomain(this, newScope(new Object()), null, -1));
  }

  @Override
  public ProtectionDomain allocateShortProtectionDomain() {
    return create(
        () -> {
          int number = shortNumbers.nextClearBit(0);
          if (number > 0xffff) {
            throw new RdmaException(
                Reason.LIMIT_REACHED, "Every short number is taken: close a protection domain");
          }
          shortNumbers.set(number);
          SoftDomain domain = new SoftDomain(this, newScope(new Object()), null, number);
          domain.atClose(() -> shortNumbers.clear(number));
          return domain;
        });
  }

  @Override
  public XrcDomain openXrcDomain(@Nullable Path file, XrcDomain.Mode mode) {
    checkOpen();
    return fabric.openXrcDomain(file, mode);
  }

  @Override
  public QueueStatistics queueStatistics() {
    try (var _ = scheduler.lock()) {
      return core.statistics();
    }
  }

  @Override
  public CompletionQueue createCompletionQueue(int entries, Runnable onNotification) {
    Checks.range("The number of entries", entries, 1, SoftLimits.MAX_COMPLETIONS);
    return create(
        () -> new SoftCompletionQueue(this, core, entries, onNotification, this::onOverrun));
  }

  @Override
  public Registration onEvent(Consumer<DeviceEvent> listener) {
    return core.listeners.add(listener);
  }

  @Override
  public void close() {
    Runnable action;
    try (var _ = scheduler.lock()) {
      action = closer;
      if (action == null) {
        return;
      }
      checkUnused();
      closer = null;
    }
    action.run();
  }

  boolean inAdapterTestMode() {
    return core.liberties != null;
  }

  DomainScope newScope(Object local) {
    return new DomainScope(local, ++scopes);
  }

  SoftRegion register(DomainScope scope, MemorySegment memory, int rights) {
    Allocation home = fabric.allocationOf(memory);
    SoftRegion region =
        regions.add(key -> new SoftRegion(scheduler, scope, memory, home, rights, key));
    region.atClose(() -> regions.remove(region.key));
    if ((rights & SoftRegion.REMOTE_READ) != 0) {
      region.atClose(() -> fabric.onRevoked(region.key));
      fabric.onReadable(region.key, scope.remote(), memory);
    }
    return region;
  }

  SoftQueuePair addQueuePair(SoftDomain domain, QueuePairConfig config) {
    if (queuePairs.size() == SoftLimits.MAX_QUEUE_PAIRS) {
      throw new RdmaException(
          Reason.LIMIT_REACHED, "The device has its most queue pairs: close some");
    }
    var created = queuePairs.add(number -> new SoftQueuePair(this, domain, config, number));
    created.atClose(() -> queuePairs.remove(created.number()));
    return created;
  }

  private void onOverrun(SoftCompletionQueue queue) {
    queuePairs.values().forEach(pair -> pair.context.onOverrun(queue));
  }

  private void checkPort(int number) {
    checkOpen();
    Checks.range("The port", number, 1, 1);
  }
}

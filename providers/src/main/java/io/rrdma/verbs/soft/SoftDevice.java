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
import io.rrdma.verbs.driver.Driver;
import io.rrdma.verbs.driver.SpareMemory;
import io.rrdma.verbs.engine.EngineOptions;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.EnumSet;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A device with no thread of its own: polls of its queues and its driver move the traffic. */
public final class SoftDevice implements Device, Driver.Source {
  /** The most reads and atomics that a queue pair issues or serves at once. */
  public static final int MAX_READS = 128;

  /** The longest datagram. */
  public static final int MTU = 4096;

  static final int MAX_QUEUE_PAIRS = 1 << 20;
  static final int MAX_DEPTH = 1 << 15;
  static final int MAX_SEGMENTS = 16;
  static final int MAX_INLINE_BYTES = 1024;
  static final int MAX_MESSAGE_BYTES = 1 << 30;
  private static final int MAX_COMPLETIONS = 1 << 22;

  final Fabric fabric;
  final Carriers carriers;
  final DeviceEvents events;
  final @Nullable AdapterLiberties liberties;
  final Regions regions = new Regions();
  final SpareMemory spareQueues = new SpareMemory();
  final NumberTable<SoftQueuePair> queuePairs = NumberTable.counting();
  final NumberTable<SoftSharedQueue> sharedQueues = NumberTable.counting();
  final Outbound outbound = new Outbound(new Segments(regions, MAX_SEGMENTS));
  final Segments sink = new Segments(regions, MAX_SEGMENTS);

  /** Indices start just short of a wrap, so that a mistake there shows in every short run. */
  final int firstIndex;

  int users;
  long directPosts;
  long doorbells;
  long queueBytes;
  @Nullable QueuePool pool;
  private final BitSet shortNumbers = new BitSet();
  private final Driver driver;
  private final @Nullable DeviceLock lock;
  private @Nullable Runnable closer;
  private int domains;
  private volatile boolean closed;

  /** Opens a device, on the driver's thread. Its owner ends it with {@link #destroy}. */
  public SoftDevice(Driver driver, EngineOptions options, Fabric fabric) {
    this.driver = driver;
    this.fabric = fabric;
    lock = options.oneThread() ? null : new DeviceLock();
    carriers = new Carriers(driver);
    events = new DeviceEvents(driver);
    liberties = options.adapterTestMode() ? new AdapterLiberties(carriers) : null;
    firstIndex = options.adapterTestMode() ? Integer.MAX_VALUE - 2 : -3;
    driver.add(this);
  }

  /** Lets the application close the device, which then runs {@code action} without the lock. */
  public void closeWith(Runnable action) {
    closer = action;
  }

  /** Gives the device a pool, before it has queue pairs. */
  public void usePool(ContextPool settings) {
    locked(() -> pool = settings.unitBytes() == 0 ? null : new QueuePool(settings));
  }

  /** Takes the device's lock, if it has one. The lock is reentrant. */
  public void lock() {
    if (lock != null) {
      lock.lock();
    }
  }

  public void unlock() {
    if (lock != null) {
      lock.unlock();
    }
  }

  /** Runs an action under the lock. Not for the message path. */
  public void locked(Runnable action) {
    lock();
    try {
      action.run();
    } finally {
      unlock();
    }
  }

  /** Computes a value under the lock. Not for the message path. */
  public <T> T lockedGet(Supplier<T> action) {
    lock();
    try {
      return action.get();
    } finally {
      unlock();
    }
  }

  /** Runs an action under the lock on the driver's thread, later. Any thread may call. */
  public void later(long delayNs, Runnable action) {
    driver.execute(() -> driver.timer(() -> locked(action)).set(delayNs));
  }

  /** Has a carrier polled until it has been quiet for a while. Needs the lock. */
  public void activate(Carrier carrier) {
    carriers.activate(carrier);
  }

  /** Stops polling a carrier that was closed. Needs the lock. */
  public void deactivate(Carrier carrier) {
    carriers.deactivate(carrier);
  }

  /** Whether the engine too should take an adapter's liberties, such as a late ESTABLISHED. */
  public boolean inAdapterTestMode() {
    return liberties != null;
  }

  /** The queue pair of that number. Needs the lock. */
  public @Nullable SoftQueuePair queuePair(int number) {
    return queuePairs.get(number);
  }

  /** Creates a connection manager's queue pair: in {@code INIT}, with every remote access. */
  public SoftQueuePair createQueuePair(ProtectionDomain domain, QueuePairConfig config) {
    Checks.argument(
        equals(domain.device()), "The protection domain is not of the connection's device");
    Checks.argument(
        config.type() == QueuePair.Type.RC, "A connection manager's queue pair is of type RC");
    SoftQueuePair created = ((SoftDomain) domain).createQueuePair(config);
    created.modify(new Transition.ToInit(1, EnumSet.allOf(MemoryAccess.class)));
    return created;
  }

  /** Closes the device with whatever is open on it, on the driver's thread. */
  public void destroy() {
    if (!closed) {
      locked(
          () -> {
            queuePairs.values().forEach(SoftQueuePair::destroy);
            regions.table.values().forEach(SoftRegion::close);
            closed = true;
          });
      driver.remove(this);
      events.listeners.close();
    }
  }

  @Override
  public int tend(long nowNs) {
    lock();
    try {
      return carriers.tend(nowNs);
    } finally {
      unlock();
    }
  }

  @Override
  public boolean prepareToSleep() {
    lock();
    try {
      return carriers.prepareToSleep();
    } finally {
      unlock();
    }
  }

  @Override
  public String name() {
    return fabric.deviceName();
  }

  @Override
  public DeviceAttributes attributes() {
    return new DeviceAttributes(
        fabric.guid(),
        fabric.iwarp(),
        "software",
        0,
        0,
        1,
        Long.MAX_VALUE,
        MAX_MESSAGE_BYTES,
        MAX_QUEUE_PAIRS,
        MAX_DEPTH,
        MAX_SEGMENTS,
        MAX_COMPLETIONS,
        MAX_READS,
        MAX_READS);
  }

  @Override
  public boolean supports(Capability capability) {
    return switch (capability) {
      case SHARED_RECEIVE_QUEUES,
          SEND_BATCHES,
          QUEUE_STATISTICS,
          PARENT_DOMAINS,
          SHORT_DOMAIN_NUMBERS,
          NESTED_DOMAINS,
          PRIVATE_READ_SINKS ->
          true;
      case FASTER_INLINE -> false;
      default -> fabric.supports(capability);
    };
  }

  @Override
  public PortAttributes port(int number) {
    checkPort(number);
    return fabric.port();
  }

  @Override
  public List<GidEntry> gids(int port) {
    checkPort(port);
    return fabric.gids();
  }

  @Override
  public ProtectionDomain allocateProtectionDomain() {
    return lockedGet(
        () -> {
          Checks.open("device", closed);
          users++;
          return new SoftDomain(this, nextScope(), -1);
        });
  }

  @Override
  public ProtectionDomain allocateShortProtectionDomain() {
    require(Capability.SHORT_DOMAIN_NUMBERS);
    return lockedGet(
        () -> {
          Checks.open("device", closed);
          int number = shortNumbers.nextClearBit(0);
          if (number > 0xffff) {
            throw new RdmaException(
                Reason.LIMIT_REACHED, "Every short number is taken: close a protection domain");
          }
          shortNumbers.set(number);
          users++;
          return new SoftDomain(this, nextScope(), number);
        });
  }

  @Override
  public XrcDomain openXrcDomain(@Nullable Path file, XrcDomain.Mode mode) {
    Checks.open("device", closed);
    return fabric.openXrcDomain(file, mode);
  }

  @Override
  public QueueStatistics queueStatistics() {
    require(Capability.QUEUE_STATISTICS);
    return lockedGet(
        () -> {
          long pooled = pool == null ? 0 : pool.bytes();
          return new QueueStatistics(directPosts, doorbells, queueBytes + pooled, pooled);
        });
  }

  @Override
  public CompletionQueue createCompletionQueue(int entries, Runnable onNotification) {
    Checks.range("The number of entries", entries, 1, MAX_COMPLETIONS);
    return lockedGet(
        () -> {
          Checks.open("device", closed);
          users++;
          return new SoftCompletionQueue(this, entries, onNotification);
        });
  }

  @Override
  public Registration onEvent(Consumer<DeviceEvent> listener) {
    return events.listeners.add(listener);
  }

  @Override
  public void close() {
    Runnable action;
    lock();
    try {
      action = closer;
      if (action == null) {
        return;
      }
      Checks.unused("device", users, "protection domains and completion queues");
      closer = null;
    } finally {
      unlock();
    }
    action.run();
  }

  /** Moves the traffic for one of several threads that poll, unless another is at it. */
  void progress() {
    if (lock != null && lock.lockIfIdle()) {
      try {
        if (!driver.inThread()) {
          carriers.notePollElsewhere();
        }
        carriers.poll();
      } finally {
        lock.unlock();
      }
    }
  }

  int nextScope() {
    return ++domains;
  }

  void onDomainClosed(int shortNumber) {
    users--;
    if (shortNumber >= 0) {
      shortNumbers.clear(shortNumber);
    }
  }

  boolean isForOneThread() {
    return lock == null;
  }

  boolean isClosed() {
    return closed;
  }

  private void checkPort(int number) {
    Checks.open("device", closed);
    Checks.range("The port", number, 1, 1);
  }
}

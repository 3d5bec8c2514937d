package io.rrdma.verbs.soft;

import io.rrdma.verbs.Device;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.driver.Driver;
import io.rrdma.verbs.engine.Endpoint;
import io.rrdma.verbs.engine.Handshake;
import io.rrdma.verbs.engine.Location;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What the endpoints of the software engines share: the queue pair, and the way of their events, in
 * order, from whichever thread polls to the driver's.
 */
public abstract class SoftEndpoint implements Endpoint {
  /** Long enough for the peer's first message to overtake the event, as it can on an adapter. */
  private static final long ADAPTER_DELAY_NS = TimeUnit.MILLISECONDS.toNanos(2);

  protected final DeviceScheduler scheduler;
  protected Location local;
  protected Location remote;
  private final SoftDevice device;
  private final Driver driver;
  private final boolean adapterTestMode;
  private final Queue<Consumer<Events>> pending = new ConcurrentLinkedQueue<>();
  private @Nullable Events events;
  private volatile @Nullable QueuePairContext queuePair;

  protected SoftEndpoint(SoftDevice device, Location local, Location remote) {
    this.local = local;
    this.remote = remote;
    this.device = device;
    scheduler = device.scheduler;
    driver = scheduler.driver;
    adapterTestMode = device.inAdapterTestMode();
  }

  /** Sets who is told, or with null ends the telling. */
  @Override
  public final void observe(@Nullable Events observer) {
    events = observer;
    if (observer != null && !pending.isEmpty()) {
      driver.execute(this::deliver);
    }
  }

  @Override
  public final Device device() {
    return device;
  }

  @Override
  public final Location local() {
    return local;
  }

  @Override
  public final Location remote() {
    return remote;
  }

  @Override
  public final int port() {
    return 1;
  }

  @Override
  public final boolean controlCallsBlock() {
    return false;
  }

  @Override
  public final QueuePair createQueuePair(ProtectionDomain domain, QueuePairConfig config) {
    SoftQueuePair created = device.createQueuePair(domain, config);
    queuePair = created.context;
    return created;
  }

  /** The queue pair, which must have been created. */
  protected final QueuePairContext queuePair() {
    return Objects.requireNonNull(queuePair);
  }

  /** As {@link QueuePairContext#fail}, if there is a queue pair. Takes the lock. */
  protected final void failQueuePair(@Nullable SoftFault reported) {
    QueuePairContext own = queuePair;
    if (own != null) {
      scheduler.locked(() -> own.fail(reported));
    }
  }

  /** Tells of an event later. Any thread may call. */
  protected final void report(Consumer<Events> event) {
    pending.add(event);
    driver.execute(this::deliver);
  }

  /** Tells the end that accepted with {@code own} that it is established. */
  protected final void reportAccepted(Handshake own) {
    var agreed = new Handshake(new byte[0], own.initiatorDepth(), own.responderResources(), 0, 0);
    pending.add(observer -> observer.onEstablished(agreed));
    Runnable deliver = this::deliver;
    driver.execute(adapterTestMode ? () -> driver.timer(deliver).set(ADAPTER_DELAY_NS) : deliver);
  }

  private void deliver() {
    while (events != null && !pending.isEmpty()) {
      pending.remove().accept(events);
    }
  }
}

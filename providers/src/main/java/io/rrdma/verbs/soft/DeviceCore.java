package io.rrdma.verbs.soft;

import io.rrdma.verbs.DeviceEvent;
import io.rrdma.verbs.QueueStatistics;
import io.rrdma.verbs.driver.EventListeners;
import io.rrdma.verbs.driver.SpareMemory;
import java.security.SecureRandom;
import org.jspecify.annotations.Nullable;

/** What the queues of one device share. Needs the lock. */
final class DeviceCore {
  private static final SecureRandom RANDOM = new SecureRandom();

  final DeviceScheduler scheduler;
  final @Nullable AdapterLiberties liberties;
  final EventListeners listeners = new EventListeners();
  final SpareMemory spareQueues = new SpareMemory();

  /** Registered memory by key. Keys are random, so that a peer cannot guess one. */
  final NumberTable<SoftRegion> regions = new NumberTable<>(RANDOM::nextInt);

  // Flyweights, each valid during one call.
  final SoftMessage outgoing = new SoftMessage(new Segments(regions, SoftLimits.MAX_SEGMENTS));
  final Segments sink = new Segments(regions, SoftLimits.MAX_SEGMENTS);

  /** Indices start just short of a wrap, so that a mistake there shows in every short run. */
  final int firstIndex;

  @Nullable QueuePool pool;
  long directPosts;
  long doorbells;
  long queueBytes;

  DeviceCore(DeviceScheduler scheduler, boolean adapterTestMode) {
    this.scheduler = scheduler;
    liberties = adapterTestMode ? new AdapterLiberties(scheduler) : null;
    firstIndex = adapterTestMode ? Integer.MAX_VALUE - 2 : -3;
  }

  QueueStatistics statistics() {
    long pooled = pool == null ? 0 : pool.bytes();
    return new QueueStatistics(directPosts, doorbells, queueBytes + pooled, pooled);
  }

  void raise(DeviceEvent.Type type, int queuePair) {
    raise(new DeviceEvent(type, 0, queuePair));
  }

  /** Takes an event out from under the lock, to the listeners on the driver's thread. */
  void raise(DeviceEvent event) {
    scheduler.driver.execute(() -> listeners.publish(event));
  }
}

package io.rrdma.transport;

import static io.rrdma.verbs.MemoryAccess.LOCAL_WRITE;

import io.rrdma.transport.pool.SendPool;
import io.rrdma.transport.pool.Slab;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.report.ErrorLog;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A protection domain with what is registered in it for local use: a send pool, and the regions of
 * operations. It serves all of a loop's connections on a device, or one: see {@link Endowment}.
 */
final class LocalMemory {
  private static final ErrorLog ERRORS = new ErrorLog(LocalMemory.class);
  private static final long GROWTH_RETRY_NS = 1_000_000_000;

  final SendPool pool;
  final ControlQueue control;

  private final Worker worker;
  private final DeviceContext device;
  private final IdentityHashMap<LocalRegion, Registration> registrations = new IdentityHashMap<>(0);
  private @Nullable ProtectionDomain domain;
  private @Nullable Slab grown;
  private boolean growing;
  private long growthFailedNs = System.nanoTime() - GROWTH_RETRY_NS;
  private boolean closed;

  LocalMemory(Worker worker, DeviceContext device) {
    this.worker = worker;
    this.device = device;
    control = new ControlQueue(worker);
    pool = new SendPool(worker.settings.bufferBytes, this::grow);
    device.pools.add(pool);
  }

  /** Returns the domain, which the first call makes. Part of a control call. */
  synchronized ProtectionDomain open() {
    if (domain == null) {
      domain = device.device.allocateProtectionDomain();
    }
    return domain;
  }

  /** The region's registration here, which starts at its first use. */
  Registration registration(LocalRegion region) {
    Registration known = registrations.get(region);
    if (known == null) {
      known = new Registration(worker, control, device.blocks, region, registrations::remove);
      registrations.put(region, known);
      known.start(
          domain(), region.memory(), region.memory().isReadOnly() ? Set.of() : Set.of(LOCAL_WRITE));
    }
    return known;
  }

  /** Adds a window of buffers to the pool in a later turn, if there is memory for them. */
  void grow() {
    if (growing || closed || System.nanoTime() - growthFailedNs < GROWTH_RETRY_NS) {
      return;
    }
    growing = true;
    int bytes = worker.settings.window * worker.settings.bufferBytes;
    control.submit(
        device.blocks,
        () -> grown = new Slab(domain(), worker.spareMemory, bytes),
        failure -> {
          growing = false;
          if (failure == null) {
            pool.add(Objects.requireNonNull(grown));
          } else {
            growthFailedNs = System.nanoTime();
            ERRORS.report(
                "The send pool cannot grow, so connections send with fewer buffers",
                String.valueOf(failure.getMessage()));
          }
        });
  }

  /** Frees everything, once no connection uses it. */
  void close() {
    closed = true;
    device.pools.remove(pool);
    List.copyOf(registrations.values()).forEach(Registration::release);
    control.submit(
        device.blocks,
        () -> {
          for (Slab slab : pool.slabs()) {
            if (Teardown.close(slab)) {
              slab.recycle();
            }
          }
          Teardown.close(domain);
        },
        _ -> {});
  }

  private ProtectionDomain domain() {
    return Objects.requireNonNull(domain);
  }
}

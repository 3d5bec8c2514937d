package io.rrdma.transport.memory;

import static io.rrdma.verbs.MemoryAccess.LOCAL_WRITE;
import static io.rrdma.verbs.MemoryAccess.RELAXED_ORDERING;

import io.rrdma.transport.link.SendPool;
import io.rrdma.transport.link.Slab;
import io.rrdma.transport.link.Slabs;
import io.rrdma.transport.link.Teardown;
import io.rrdma.verbs.Device;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.report.ErrorLog;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A protection domain with what is registered in it for local use: a send pool, and the regions of
 * operations. It serves all of a loop's connections on a device, or one.
 */
public final class LocalMemory {
  private static final ErrorLog ERRORS = new ErrorLog(LocalMemory.class);
  private static final long GROWTH_RETRY_NS = 1_000_000_000;

  private final SendPool pool;
  private final Control control;
  private final Device device;
  private final Slabs slabs;
  private final int window;
  private final int bufferBytes;
  private final int mostBuffers;
  private final IdentityHashMap<LocalRegion, Registration> registrations = new IdentityHashMap<>(0);
  private @Nullable ProtectionDomain domain;
  private @Nullable Slab grown;
  private boolean growing;
  private long growthFailedNs = System.nanoTime() - GROWTH_RETRY_NS;
  private boolean closed;

  /** {@code mostBuffers} limits the pool. */
  public LocalMemory(
      Device device, Control control, Slabs slabs, int window, int bufferBytes, int mostBuffers) {
    this.device = device;
    this.control = control;
    this.slabs = slabs;
    this.window = window;
    this.bufferBytes = bufferBytes;
    this.mostBuffers = mostBuffers;
    pool = new SendPool(bufferBytes, this::grow);
  }

  public SendPool pool() {
    return pool;
  }

  /** Frees a domain that was nested in this one, before this one is. */
  public void closeNested(@Nullable ProtectionDomain nested) {
    control.submit(() -> Teardown.close(nested), _ -> {});
  }

  /** Returns the domain, which the first call makes. Part of a control call. */
  public synchronized ProtectionDomain open() {
    if (domain == null) {
      domain = device.allocateProtectionDomain();
    }
    return domain;
  }

  /** The region's registration here, which starts at its first use. */
  Registration registration(LocalRegion region) {
    Registration known = registrations.get(region);
    if (known == null) {
      known = new Registration(control, region, registrations::remove);
      registrations.put(region, known);
      // Its bytes are the application's only after a completion, which no device lets pass them.
      known.start(
          domain(),
          region.memory(),
          region.memory().isReadOnly()
              ? Set.of(RELAXED_ORDERING)
              : Set.of(LOCAL_WRITE, RELAXED_ORDERING));
    }
    return known;
  }

  /** Adds buffers to the pool in a later turn: a window, and more if there is memory to spare. */
  public void grow() {
    int left = mostBuffers - pool.capacity();
    if (growing || closed || left <= 0 || System.nanoTime() - growthFailedNs < GROWTH_RETRY_NS) {
      return;
    }
    int wanted = left <= 2 * window ? left : window;
    boolean spare = slabs.hasSpare((long) wanted * bufferBytes);
    if (!spare && pool.capacity() > 0) {
      growthFailedNs = System.nanoTime();
      return;
    }
    int bytes = (spare ? wanted : window) * bufferBytes;
    growing = true;
    control.submit(
        () -> grown = slabs.allocate(bytes).registeredIn(domain()),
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

  /** Frees the pool's buffers, unless some are taken. */
  public void shrink() {
    if (pool.capacity() > 0) {
      List<Slab> unused = pool.shrink();
      control.submit(() -> unused.forEach(Slab::free), _ -> {});
    }
  }

  /** Frees everything, once no connection uses it. */
  public void close() {
    closed = true;
    List.copyOf(registrations.values()).forEach(Registration::release);
    control.submit(
        () -> {
          pool.slabs().forEach(Slab::free);
          Teardown.close(domain);
        },
        _ -> {});
  }

  private ProtectionDomain domain() {
    return Objects.requireNonNull(domain);
  }
}

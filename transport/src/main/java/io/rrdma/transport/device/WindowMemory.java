package io.rrdma.transport.device;

import io.rrdma.transport.link.Slab;
import io.rrdma.transport.link.Slabs;
import io.rrdma.transport.link.WideBuffers;
import io.rrdma.transport.memory.Control;
import io.rrdma.transport.quota.Quota;
import io.rrdma.verbs.Device;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.engine.Pinning;
import io.rrdma.verbs.report.ErrorLog;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The memory by which one connection's windows have grown, and the budgets that it comes from. */
final class WindowMemory implements WideBuffers.Supply {
  private static final ErrorLog ERRORS = new ErrorLog(WindowMemory.class);

  /** Locked memory that windows leave to connections, whatever the limit. */
  private static final long LOCKED_FOR_CONNECTIONS = 8 << 20;

  /** What the windows of the whole process have pinned, since the limit is the process's. */
  private static final AtomicLong PINNED = new AtomicLong();

  private final Slabs maker;
  private final Control control;
  private final ProtectionDomain domain;
  private final Quota budget;
  private final Quota entries;
  private final long mostPinned;

  /** Each with its number of buffers. For control calls alone. */
  private final Map<Slab, Integer> slabs = new HashMap<>(0);

  /** Likewise. A timer may still ask for more while the connection is being released. */
  private boolean closed;

  private long promised;

  /**
   * Takes nothing yet.
   *
   * @param budget the bytes of the loop's that the peer's host may have
   * @param entries its room in the completion queue, of which each buffer needs one
   */
  WindowMemory(
      Device device,
      Slabs maker,
      Control control,
      ProtectionDomain domain,
      Quota budget,
      Quota entries) {
    this.maker = maker;
    this.entries = entries;
    this.control = control;
    this.domain = domain;
    this.budget = budget;
    mostPinned = device instanceof Pinning ? allowance(device) : -1;
  }

  /** What the device lets the windows of this process take. */
  static long allowance(Device device) {
    return device instanceof Pinning pinning
        ? Math.max(0, pinning.lockableBytes() - LOCKED_FOR_CONNECTIONS) / 2
        : Long.MAX_VALUE;
  }

  @Override
  public boolean obtain(int count, int bytes, Consumer<@Nullable Slab> then) {
    if (!budget.hasRoomFor(bytes)
        || !entries.hasRoomFor(count)
        || (mostPinned >= 0 && PINNED.get() + bytes > mostPinned)) {
      return false;
    }
    charge(count, bytes);
    AtomicReference<@Nullable Slab> made = new AtomicReference<>();
    control.submit(
        () -> {
          if (closed) {
            charge(-count, -bytes);
            return;
          }
          Slab slab = maker.allocateWide(bytes).registeredIn(domain);
          slabs.put(slab, count);
          made.set(slab);
        },
        failure -> {
          if (failure != null) {
            charge(-count, -bytes);
            ERRORS.report("A window cannot grow", String.valueOf(failure.getMessage()));
          }
          then.accept(made.get());
        });
    return true;
  }

  @Override
  public void giveBack(Slab slab) {
    control.submit(() -> free(slab), _ -> {});
  }

  @Override
  public boolean promise(long bytes) {
    if (bytes > 0 && !budget.hasRoomFor(bytes)) {
      return false;
    }
    budget.add(bytes);
    promised += bytes;
    return true;
  }

  /** For the loop, once the connection has ended. */
  void withdrawPromises() {
    promise(-promised);
  }

  /** Frees all, once the queue pair is destroyed. Part of a control call. */
  void close() {
    closed = true;
    List.copyOf(slabs.keySet()).forEach(this::free);
  }

  private void free(Slab slab) {
    Integer count = slabs.remove(slab);
    if (count != null && slab.free()) {
      charge(-count, -slab.bytes.capacity());
    }
  }

  private void charge(int count, long bytes) {
    entries.add(count);
    budget.add(bytes);
    if (mostPinned >= 0) {
      PINNED.addAndGet(bytes);
    }
  }
}

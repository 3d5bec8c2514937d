package io.rrdma.transport.device;

import io.rrdma.transport.link.SharedReceives;
import io.rrdma.transport.link.Slab;
import io.rrdma.transport.link.Slabs;
import io.rrdma.transport.link.Teardown;
import io.rrdma.transport.loop.LoopTimer;
import io.rrdma.transport.memory.Control;
import io.rrdma.transport.poll.Agenda;
import io.rrdma.transport.poll.WorkId;
import io.rrdma.verbs.Capability;
import io.rrdma.verbs.Device;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.SharedReceiveQueue;
import io.rrdma.verbs.engine.Pinning;
import io.rrdma.verbs.report.ErrorLog;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A shared receive queue, and memory for it that follows the traffic. The buffers double when the
 * device says that only a quarter is left, and halve after a while in which it has not.
 */
final class ReceiveStock {
  private static final ErrorLog ERRORS = new ErrorLog(ReceiveStock.class);
  private static final int FIRST_BYTES = 512 << 10;
  private static final int MOST_BYTES = 32 << 20;
  private static final long REVIEW_NS = TimeUnit.SECONDS.toNanos(3);

  final SharedReceiveQueue queue;

  /** The most buffers that there will be. */
  final int most;

  private final LoopDevices all;
  private final Slabs slabs;
  private final ProtectionDomain domain;
  private final Control control;
  private final int bufferBytes;
  private final int least;

  /** For control calls alone. */
  private final List<Slab> registered = new ArrayList<>();

  private final Slab first;
  private @Nullable Slab made;
  private @Nullable SharedReceives receives;
  private @Nullable Agenda agenda;
  private @Nullable LoopTimer review;
  private boolean growing;
  private boolean pressed;
  private boolean worn;
  private boolean closed;

  /** Part of a control call. */
  ReceiveStock(LoopDevices all, Slabs slabs, ProtectionDomain domain, Control control) {
    this.all = all;
    this.slabs = slabs;
    this.domain = domain;
    this.control = control;
    bufferBytes = all.settings.bufferBytes;
    int room = Math.min(WorkId.MAX_SLOTS, domain.device().attributes().maxCompletionEntries() / 4);
    int window = all.settings.window;
    int wanted = Math.min(room, Math.max(2 * window, MOST_BYTES / bufferBytes));
    queue = Refusals.halving(wanted, window, depth -> domain.createSharedReceiveQueue(depth, 1));
    most = Math.min(wanted, queue.depth());
    least = Math.min(most, Math.max(window, Math.min(4 * window, FIRST_BYTES / bufferBytes)));
    try {
      first = register(least);
    } catch (RuntimeException | Error e) {
      Teardown.close(queue);
      throw e;
    }
  }

  /**
   * Whether a device's connections should share their receives. It saves locked memory because
   * credits promise more than is posted. On iWARP they never may, since a send that finds no
   * receive ends its connection. There a shared queue would save nothing, and one peer could end
   * them all.
   */
  static boolean suits(Device device, boolean nests) {
    return device instanceof Pinning
        && !device.attributes().iwarp()
        && device.supports(Capability.SHARED_RECEIVE_QUEUES)
        && (device.supports(Capability.CROSS_DOMAIN_RECEIVES) || nests);
  }

  /** Posts the first buffers, unless it has. */
  SharedReceives activate(Consumer<RdmaException> onFault) {
    if (receives == null) {
      review = all.loop.timer(this::review);
      agenda = all.loop.newAgenda();
      var owner = new SharedReceives.Owner(this::expect, this::free, onFault);
      receives = new SharedReceives(queue, most, bufferBytes, agenda, all.requests, owner);
      agenda.assign(receives);
      receives.add(first);
      arm();
    }
    return receives;
  }

  void onLastReceive(int queuePair) {
    if (receives != null) {
      receives.onLastReceive(queuePair);
    }
  }

  /** The device says that few buffers are left. */
  void onLow() {
    if (receives != null && !closed) {
      worn |= receives.countOverdue() >= Math.ceilDiv(least, 2);
      grow();
    }
  }

  /** Whether the device has lost so many buffers that new connections need another queue. */
  boolean isWorn() {
    return worn;
  }

  /** Whether it holds more than its first buffers, which only traffic can take from the device. */
  boolean isGrown() {
    return receives != null && receives.hasMoreSlabs();
  }

  /** Frees everything by control calls, once no queue pair uses it. */
  void close() {
    closed = true;
    if (review != null && agenda != null) {
      review.cancel();
      agenda.close();
    }
    control.submit(
        () -> {
          if (Teardown.close(queue)) {
            registered.forEach(Slab::free);
          }
        },
        _ -> {});
  }

  private void expect(int sends) {
    if (receives().inService() < 2 * sends) {
      grow();
    }
  }

  private void grow() {
    pressed = true;
    reviewLater();
    int more = Math.min(receives().inService(), most - receives().inService());
    if (growing) {
      return;
    } else if (receives().reinstate()) {
      arm();
    } else if (more > 0 && slabs.hasSpareToShare((long) more * bufferBytes)) {
      control.submit(() -> made = register(more), this::onGrown);
      growing = true;
    }
  }

  private void onGrown(@Nullable RdmaException failure) {
    growing = false;
    if (failure != null) {
      ERRORS.report(
          "The shared receive queue cannot grow, so peers may have to retry their sends",
          String.valueOf(failure.getMessage()));
    } else if (!closed) {
      receives().add(Objects.requireNonNull(made));
      arm();
    }
  }

  private void review() {
    if (!pressed && !growing && receives().inService() > least) {
      receives().retire();
    }
    if (pressed || receives().inService() > least) {
      reviewLater();
    }
    pressed = false;
    arm();
  }

  private void reviewLater() {
    if (review != null && !review.isSet()) {
      review.set(REVIEW_NS);
    }
  }

  /** A device that refuses leaves the stock to grow with the windows alone. */
  private void arm() {
    int limit = Math.max(1, receives().inService() / 4);
    control.submit(() -> queue.armLimit(limit), _ -> {});
  }

  private Slab register(int buffers) {
    Slab slab = slabs.allocate(buffers * bufferBytes).registeredIn(domain);
    registered.add(slab);
    return slab;
  }

  private void free(Slab slab) {
    control.submit(
        () -> {
          registered.remove(slab);
          slab.free();
        },
        _ -> {});
  }

  private SharedReceives receives() {
    return Objects.requireNonNull(receives);
  }
}

package io.rrdma.transport.memory;

import io.rrdma.transport.link.Teardown;
import io.rrdma.transport.poll.Agenda;
import io.rrdma.verbs.MemoryAccess;
import io.rrdma.verbs.MemoryRegion;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.RdmaException;
import java.lang.foreign.MemorySegment;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A region or a part of it, registered for operations. It keeps the memory until it is released.
 */
final class Registration {
  private final Control control;
  private final LocalRegion local;
  private final Consumer<LocalRegion> onReleased;
  private final Set<Agenda> waiters = new HashSet<>();
  private @Nullable MemoryRegion region;
  private @Nullable RdmaException failure;
  private boolean ready;
  private boolean released;

  Registration(Control control, LocalRegion local, Consumer<LocalRegion> onReleased) {
    this.control = control;
    this.local = local;
    this.onReleased = onReleased;
  }

  void start(ProtectionDomain domain, MemorySegment range, Set<MemoryAccess> rights) {
    local.onRegistered(this);
    control.submit(
        () -> region = local.register(control.ledger(), domain, range, rights),
        error -> {
          failure = error;
          ready = error == null;
          if (!ready) {
            release(); // The next operation tries again.
          }
          waiters.forEach(Agenda::flushLater);
          waiters.clear();
        });
  }

  LocalRegion local() {
    return local;
  }

  boolean isReady() {
    return ready;
  }

  @Nullable RdmaException failure() {
    return failure;
  }

  MemoryRegion region() {
    return Objects.requireNonNull(region);
  }

  /** Flushes the connection once the registration is ready or has failed. */
  void await(Agenda agenda) {
    waiters.add(agenda);
  }

  /** Releases it from any thread. */
  void releaseOnLoop() {
    control.loop().runOrExecute(this::release);
  }

  void release() {
    release(
        failure -> {
          if (failure != null) {
            Teardown.report(failure);
          }
        });
  }

  /** Releases it unless that has begun, and then gives {@code then} the failure or null. */
  void release(Consumer<@Nullable RdmaException> then) {
    if (!released) {
      released = true;
      onReleased.accept(local);
      control.submit(
          () -> {
            if (region != null) {
              region.close();
            }
            local.onDeregistered(this);
          },
          then);
    }
  }
}

package io.rrdma.transport;

import static io.rrdma.verbs.MemoryAccess.LOCAL_WRITE;
import static io.rrdma.verbs.MemoryAccess.REMOTE_WRITE;

import io.rrdma.transport.loop.Loop;
import io.rrdma.verbs.MemoryAccess;
import io.rrdma.verbs.MemoryRegion;
import io.rrdma.verbs.RdmaException;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A region, registered on one device for local use. It keeps the memory until it is released. */
final class Registration {
  private final DeviceContext device;
  private final Loop loop;
  private final LocalRegion local;
  private final Set<Channel> waiters = new HashSet<>();
  private @Nullable MemoryRegion region;
  private @Nullable RdmaException failure;
  private boolean ready;
  private boolean released;

  Registration(DeviceContext device, Loop loop, LocalRegion local) {
    this.device = device;
    this.loop = loop;
    this.local = local;
  }

  void start() {
    local.onRegistered(this);
    device.control.submit(
        device.blocks,
        () -> region = device.domain().register(local.memory(), rights()),
        error -> {
          failure = error;
          ready = error == null;
          if (!ready) {
            release(); // The next operation tries again.
          }
          waiters.forEach(Channel::flushLater);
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

  /** Flushes the channel once the registration is ready or has failed. */
  void await(Channel channel) {
    waiters.add(channel);
  }

  /** Releases it from any thread. */
  void releaseOnLoop() {
    loop.runOrExecute(this::release);
  }

  void release() {
    if (!released) {
      released = true;
      device.forget(local);
      device.control.submit(
          device.blocks,
          () -> {
            if (Teardown.close(region)) {
              local.onDeregistered(this);
            }
          },
          _ -> {});
    }
  }

  private Set<MemoryAccess> rights() {
    if (local.memory().isReadOnly()) {
      return Set.of();
    }
    // An iWARP adapter places the response to a read as it would a write of the peer's.
    return device.blocks && device.device.attributes().iwarp()
        ? Set.of(LOCAL_WRITE, REMOTE_WRITE)
        : Set.of(LOCAL_WRITE);
  }
}

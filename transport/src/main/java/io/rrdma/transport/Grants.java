package io.rrdma.transport;

import static io.rrdma.verbs.MemoryAccess.LOCAL_WRITE;
import static io.rrdma.verbs.MemoryAccess.REMOTE_ATOMIC;
import static io.rrdma.verbs.MemoryAccess.REMOTE_READ;
import static io.rrdma.verbs.MemoryAccess.REMOTE_WRITE;

import io.rrdma.verbs.Capability;
import io.rrdma.verbs.MemoryAccess;
import io.rrdma.verbs.MemoryRegion;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.RdmaException;
import java.lang.foreign.MemorySegment;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The ranges that are open to one peer. Each is a registration in its connection's domain. */
final class Grants {
  private final LoopConnection connection;
  private final Set<Granted> live = new HashSet<>(0);
  private int writable;

  Grants(LoopConnection connection) {
    this.connection = connection;
  }

  void grant(LocalRegion local, MemorySegment range, Access access, long token) {
    DeviceContext device = connection.channel().device;
    if (access == Access.ATOMIC) {
      device.device.require(Capability.ATOMICS);
    }
    ProtectionDomain domain = connection.channel().endowment.domain();
    local.acquire();
    Granted grant = new Granted(local, access);
    connection.control.submit(
        device.blocks,
        () -> grant.region = domain.register(range, rights(access, device)),
        failure -> {
          if (failure != null) {
            local.release();
            connection.callbacks.onFailure(token, failure);
          } else {
            live.add(grant);
            writable += access.includes(Access.WRITE) ? 1 : 0;
            connection.callbacks.onGranted(token, grant);
          }
        });
  }

  boolean allowWrites() {
    return writable > 0;
  }

  /** Part of the connection's last control call. */
  void deregisterAll() {
    live.forEach(grant -> grant.deregistered = Teardown.close(grant.region));
  }

  void onDeregistered() {
    live.stream().filter(grant -> grant.deregistered).forEach(grant -> grant.local.release());
    live.clear();
  }

  private static Set<MemoryAccess> rights(Access access, DeviceContext device) {
    Set<MemoryAccess> rights = EnumSet.noneOf(MemoryAccess.class);
    if (access.includes(Access.READ)) {
      rights.add(REMOTE_READ);
    }
    if (access.includes(Access.WRITE)) {
      rights.add(REMOTE_WRITE);
    }
    if (access.includes(Access.ATOMIC) && device.device.supports(Capability.ATOMICS)) {
      rights.add(REMOTE_ATOMIC);
    }
    if (access != Access.READ) {
      rights.add(LOCAL_WRITE);
    }
    return rights;
  }

  private final class Granted implements Grant {
    private final LocalRegion local;
    private final Access access;
    private @Nullable MemoryRegion region;
    private boolean revoking;
    private boolean deregistered;

    Granted(LocalRegion local, Access access) {
      this.local = local;
      this.access = access;
    }

    @Override
    public RemoteRegion remote() {
      MemoryRegion made = Objects.requireNonNull(region);
      return new RemoteRegion(made.address(), made.memory().byteSize(), made.remoteKey(), access);
    }

    @Override
    public boolean revoke(long token) {
      connection.requireLoop();
      if (revoking || !connection.phase.isBefore(Phase.RELEASING)) {
        return false;
      }
      revoking = true;
      connection.control.submit(
          connection.channel().device.blocks,
          () -> Objects.requireNonNull(region).close(),
          failure -> onRevoked(token, failure));
      return true;
    }

    private void onRevoked(long token, @Nullable RdmaException failure) {
      if (failure != null) {
        // The key may still work, so the peer must lose its way to it.
        connection.callbacks.onFailure(token, failure);
        connection.release(failure);
        return;
      }
      live.remove(this);
      writable -= access.includes(Access.WRITE) ? 1 : 0;
      local.release();
      connection.callbacks.onCompletion(token, 0);
    }
  }
}

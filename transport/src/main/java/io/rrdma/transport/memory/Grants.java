package io.rrdma.transport.memory;

import static io.rrdma.verbs.MemoryAccess.LOCAL_WRITE;
import static io.rrdma.verbs.MemoryAccess.REMOTE_ATOMIC;
import static io.rrdma.verbs.MemoryAccess.REMOTE_READ;
import static io.rrdma.verbs.MemoryAccess.REMOTE_WRITE;

import io.rrdma.transport.Access;
import io.rrdma.transport.Grant;
import io.rrdma.transport.RemoteRegion;
import io.rrdma.transport.link.Teardown;
import io.rrdma.verbs.Capability;
import io.rrdma.verbs.Device;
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
public final class Grants {
  private final Device device;
  private final ProtectionDomain domain;
  private final Control control;
  private final Tokens tokens;
  private final Set<Granted> live = new HashSet<>(0);
  private int writable;
  private boolean closing;

  public Grants(Device device, ProtectionDomain domain, Control control, Tokens tokens) {
    this.device = device;
    this.domain = domain;
    this.control = control;
    this.tokens = tokens;
  }

  public void grant(LocalRegion local, long offset, long length, Access access, long token) {
    if (access == Access.ATOMIC) {
      device.require(Capability.ATOMICS);
    }
    MemorySegment range = local.memory().asSlice(offset, length);
    local.acquire();
    Granted grant = new Granted(local, access);
    control.submit(
        () -> grant.region = control.ledger().register(domain, range, rights(access)),
        failure -> {
          if (failure != null) {
            local.release();
            tokens.onFailure(token, failure);
          } else {
            live.add(grant);
            writable += access.includes(Access.WRITE) ? 1 : 0;
            tokens.onGranted(token, grant);
          }
        });
  }

  public boolean allowWrites() {
    return writable > 0;
  }

  /** Withdraws every grant, after the control calls that were submitted before. */
  public void close() {
    closing = true;
    control.submit(
        () -> live.forEach(grant -> grant.deregistered = Teardown.close(grant.region)),
        _ -> {
          live.stream().filter(grant -> grant.deregistered).forEach(grant -> grant.local.release());
          live.clear();
        });
  }

  private Set<MemoryAccess> rights(Access access) {
    Set<MemoryAccess> rights = EnumSet.noneOf(MemoryAccess.class);
    if (access.includes(Access.READ)) {
      rights.add(REMOTE_READ);
    }
    if (access.includes(Access.WRITE)) {
      rights.add(REMOTE_WRITE);
    }
    if (access.includes(Access.ATOMIC) && device.supports(Capability.ATOMICS)) {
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
      control.loop().requireThread();
      if (revoking || closing) {
        return false;
      }
      revoking = true;
      control.submit(
          () -> Objects.requireNonNull(region).close(), failure -> onRevoked(token, failure));
      return true;
    }

    private void onRevoked(long token, @Nullable RdmaException failure) {
      if (failure != null) {
        tokens.onFailure(token, failure);
        tokens.onExposed(failure);
        return;
      }
      live.remove(this);
      writable -= access.includes(Access.WRITE) ? 1 : 0;
      local.release();
      tokens.onRevoked(token);
    }
  }
}

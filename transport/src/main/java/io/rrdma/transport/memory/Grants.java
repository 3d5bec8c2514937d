package io.rrdma.transport.memory;

import static io.rrdma.verbs.MemoryAccess.LOCAL_WRITE;
import static io.rrdma.verbs.MemoryAccess.RELAXED_ORDERING;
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
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The ranges that are open to one peer. Each is a registration in its connection's domain. */
public final class Grants {
  private final Device device;
  private final ProtectionDomain domain;
  private final Control control;
  private final Binds binds;
  private final Tokens tokens;
  private final Set<Granted> live = new HashSet<>(0);
  private int writable;
  private boolean closing;

  public Grants(
      Device device, ProtectionDomain domain, Control control, Binds binds, Tokens tokens) {
    this.binds = binds;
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
    Granted grant = new Granted(local, access, token);
    control.submit(
        () -> grant.region = local.register(control.ledger(), domain, range, rights(access)),
        failure -> {
          if (failure != null) {
            local.release();
            tokens.onFailure(token, failure);
          } else {
            grant.onRegistered();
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
          List<Granted> unbound = live.stream().filter(grant -> !grant.announced).toList();
          live.clear();
          unbound.forEach(grant -> tokens.onFailure(grant.grantToken, tooLate()));
        });
  }

  private static RdmaException tooLate() {
    return new RdmaException(
        RdmaException.Reason.CLOSED,
        "The connection ended before the grant was made: grant it to the next one");
  }

  /**
   * No order between writes is promised, and a message or a read still follows their data, so the
   * order may be relaxed. Atomics are for ordering things, so their memory keeps the strict one.
   */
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
    } else {
      rights.add(RELAXED_ORDERING);
    }
    if (access != Access.READ) {
      rights.add(LOCAL_WRITE);
    }
    return rights;
  }

  private final class Granted implements Grant {
    private final LocalRegion local;
    private final Access access;
    private final long grantToken;
    private @Nullable MemoryRegion region;
    private boolean announced;
    private boolean revoking;
    private boolean deregistered;

    Granted(LocalRegion local, Access access, long grantToken) {
      this.grantToken = grantToken;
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

    private void onRegistered() {
      live.add(this);
      writable += access.includes(Access.WRITE) ? 1 : 0;
      MemoryRegion made = Objects.requireNonNull(region);
      if (!made.needsBinding()) {
        announce();
      } else if (!closing) {
        binds.add(made, this::announce);
      }
    }

    private void announce() {
      announced = true;
      tokens.onGranted(grantToken, this);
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

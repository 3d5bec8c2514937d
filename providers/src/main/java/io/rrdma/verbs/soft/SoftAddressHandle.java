package io.rrdma.verbs.soft;

import io.rrdma.verbs.AddressHandle;
import io.rrdma.verbs.AddressVector;
import io.rrdma.verbs.Gid;
import java.util.Objects;

/** A destination's GID. */
final class SoftAddressHandle implements AddressHandle {
  final Gid gid;
  private final SoftDomain domain;
  private final AddressVector destination;
  private boolean closed;

  SoftAddressHandle(SoftDomain domain, AddressVector destination) {
    domain.checkOpen();
    Checks.range("The port", destination.port(), 1, 1);
    Checks.argument(destination.gid() != null, "A software port has no LID: give a GID");
    this.domain = domain;
    this.destination = destination;
    gid = Objects.requireNonNull(destination.gid());
    domain.users++;
  }

  boolean serves(SoftDomain user) {
    return !closed && user.device().equals(domain.device()) && user.scope == domain.scope;
  }

  @Override
  public AddressVector destination() {
    return destination;
  }

  @Override
  public void close() {
    domain
        .device()
        .locked(
            () -> {
              domain.users -= closed ? 0 : 1;
              closed = true;
            });
  }
}

package io.rrdma.verbs.soft;

import io.rrdma.verbs.AddressHandle;
import io.rrdma.verbs.AddressVector;
import io.rrdma.verbs.Gid;
import java.util.Objects;

/** A destination's GID. */
final class SoftAddressHandle extends SoftResource implements AddressHandle {
  final Gid gid;
  private final DomainScope scope;
  private final AddressVector destination;

  SoftAddressHandle(DeviceScheduler scheduler, DomainScope scope, AddressVector destination) {
    super(scheduler, "address handle", "users");
    Checks.range("The port", destination.port(), 1, 1);
    Checks.argument(destination.gid() != null, "A software port has no LID: give a GID");
    this.scope = scope;
    this.destination = destination;
    gid = Objects.requireNonNull(destination.gid());
  }

  boolean serves(DomainScope user) {
    return !closed && user.local().equals(scope.local());
  }

  @Override
  public AddressVector destination() {
    return destination;
  }
}

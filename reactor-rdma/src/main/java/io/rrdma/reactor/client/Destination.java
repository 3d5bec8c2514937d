package io.rrdma.reactor.client;

import io.rrdma.cm.Address;

/**
 * Where to connect.
 *
 * @param name the host as it was given, which a certificate must have whatever it resolved to
 */
record Destination(Address address, String name) {
  static Destination of(Address address) {
    return new Destination(address, address.host());
  }

  boolean isResolved() {
    return !name.equals(address.host());
  }

  @Override
  public String toString() {
    return isResolved() ? address + " (" + name + ")" : address.toString();
  }
}

package io.rrdma.netty;

import io.rrdma.cm.Address;
import java.net.SocketAddress;
import org.jspecify.annotations.Nullable;

/**
 * An address to bind or connect to, in any form that the library takes: {@code shm://name}, {@code
 * iwarp://host:port}, {@code rdma://host:port} or a bare {@code host:port}. Immutable.
 */
public final class RdmaAddress extends SocketAddress {
  private static final long serialVersionUID = 1;

  private final String text;

  private RdmaAddress(String text) {
    this.text = text;
  }

  /**
   * Parses an address, and looks up no name.
   *
   * @throws io.rrdma.verbs.RdmaException with reason {@code BAD_ADDRESS}
   */
  public static RdmaAddress of(String address) {
    return new RdmaAddress(Address.parse(address).toString());
  }

  /** Its scheme, host and port. */
  public Address address() {
    return Address.parse(text);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof RdmaAddress that && text.equals(that.text);
  }

  @Override
  public int hashCode() {
    return text.hashCode();
  }

  /** The canonical form, which {@link #of} takes. */
  @Override
  public String toString() {
    return text;
  }
}

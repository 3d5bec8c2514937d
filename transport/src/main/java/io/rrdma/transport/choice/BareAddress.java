package io.rrdma.transport.choice;

import io.rrdma.cm.Address;
import io.rrdma.transport.Listener;
import io.rrdma.transport.frame.Directions;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.lang.System.Logger;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.StringJoiner;
import java.util.UUID;
import java.util.function.UnaryOperator;

/**
 * A {@code host:port} without a scheme, on which a server listens with every engine that it can.
 */
public final class BareAddress {
  static final String SHM = "shm";
  public static final String RDMA = "rdma";
  public static final String IWARP = "iwarp";

  private final UnaryOperator<Address> bind;
  private final boolean requireRdma;
  private final StringJoiner engines = new StringJoiner("; ");

  /** {@code bind} listens on an address with a scheme, and returns it with its real port. */
  public BareAddress(UnaryOperator<Address> bind, boolean requireRdma) {
    this.bind = bind;
    this.requireRdma = requireRdma;
  }

  public static Address on(String scheme, Address address) {
    return on(scheme, address, address.port());
  }

  /** The same host with another scheme, which may be empty, and another port. */
  public static Address on(String scheme, Address address, int port) {
    return of(scheme, address.host(), port);
  }

  public static Address of(String scheme, String name, int port) {
    String host = name.contains(":") ? "[" + name + "]" : name;
    return Address.parse((scheme.isEmpty() ? "" : scheme + "://") + host + ":" + port);
  }

  /** Adds the faster engines to an iWARP listener. */
  public Directions listenBeside(Address iwarp, UUID serverId) {
    engines.add(iwarp.toString());
    boolean onShm = !requireRdma && listenOnShm(serverId);
    int rdmaPort = 0;
    try {
      rdmaPort = listenOnRdma(iwarp);
    } catch (RdmaException e) {
      if (requireRdma) {
        throw new RdmaException(
            e.reason(),
            "requireRdma is set, but %s cannot be served over RDMA: %s"
                .formatted(on("", iwarp), e.getMessage()),
            e);
      }
      engines.add("not on rdma (" + e.getMessage() + ")");
    }
    Logger.Level level = onShm || requireRdma ? Logger.Level.INFO : Logger.Level.WARNING;
    System.getLogger(Listener.class.getName()).log(level, "Listening on " + engines);
    return new Directions(serverId, onShm, rdmaPort);
  }

  private boolean listenOnShm(UUID serverId) {
    try {
      var _ = bind.apply(Address.parse(Directions.shmAddress(serverId)));
      engines.add(SHM);
      return true;
    } catch (RdmaException e) {
      engines.add("not on shm (" + e.getMessage() + ")");
      return false;
    }
  }

  private int listenOnRdma(Address iwarp) {
    if (isLoopback(iwarp)) {
      throw new RdmaException(
          Reason.UNREACHABLE,
          "a loopback address has no adapter: use another address of this host");
    }
    Address bound;
    try {
      bound = bind.apply(on(RDMA, iwarp));
    } catch (RdmaException e) {
      if (e.reason() != Reason.ADDRESS_IN_USE) {
        throw e;
      }
      bound = bind.apply(on(RDMA, iwarp, 0)); // An iWARP device's ports are TCP's.
    }
    engines.add(bound.toString());
    return bound.port();
  }

  private static boolean isLoopback(Address address) {
    try {
      return InetAddress.getByName(address.host()).isLoopbackAddress();
    } catch (UnknownHostException e) {
      throw new RdmaException(Reason.UNREACHABLE, address.host() + " no longer resolves", e);
    }
  }
}

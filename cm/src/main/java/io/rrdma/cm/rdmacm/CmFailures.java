package io.rrdma.cm.rdmacm;

import static io.rrdma.cm.rdmacm.SocketAddresses.text;

import io.rrdma.verbs.Device;
import io.rrdma.verbs.PortAttributes;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.ffi.Errno;
import io.rrdma.verbs.ibv.IbvProvider;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;

/** Says what librdmacm's error numbers and events mean, and what to do about them. */
final class CmFailures {

  private static final IbvProvider DEVICES = new IbvProvider();

  private CmFailures() {}

  static RdmaException cannotStart(int errno) {
    if (DEVICES.deviceNames().isEmpty()) {
      return new RdmaException(
          Reason.ENVIRONMENT, "There is no RDMA device. " + IbvProvider.ADD_A_DEVICE);
    }
    return errno == Errno.ENOENT || errno == Errno.ENODEV
        ? new RdmaException(
            Reason.ENVIRONMENT,
            "There is no /dev/infiniband/rdma_cm: run `modprobe rdma_ucm`, or give the container that file")
        : Errno.failure("open /dev/infiniband/rdma_cm", errno);
  }

  static RdmaException cannotListen(InetSocketAddress address, int errno) {
    InetAddress host = address.getAddress();
    boolean ours = host.isAnyLocalAddress() || SocketAddresses.isLocal(host);
    // A clash gives EADDRNOTAVAIL if either listener is a wildcard.
    if (errno == Errno.EADDRINUSE || (errno == Errno.EADDRNOTAVAIL && ours)) {
      return new RdmaException(
          Reason.ADDRESS_IN_USE,
          "%s is in use, or on an iWARP device its TCP port is: stop that listener, or choose another port"
              .formatted(text(address)));
    }
    if (errno == Errno.EACCES && address.getPort() > 0 && address.getPort() < 1024) {
      return new RdmaException(
          Reason.ENVIRONMENT,
          "Only root may listen on " + text(address) + ": use a port above 1023");
    }
    return errno == Errno.ENODEV || errno == Errno.EADDRNOTAVAIL
        ? noDevice(host.getHostAddress() + " belongs to no RDMA device")
        : withoutDevice("listen on " + text(address), errno);
  }

  static RdmaException cannotResolve(InetSocketAddress address, int errno) {
    if (errno == Errno.ETIMEDOUT || errno == Errno.EHOSTUNREACH) {
      return new RdmaException(
          Reason.UNREACHABLE,
          "No host answers for " + text(address) + ": check the address, and that its link is up");
    }
    return errno == Errno.ENODEV || errno == Errno.EADDRNOTAVAIL || errno == Errno.ENETUNREACH
        ? noDevice("No RDMA device leads to " + text(address))
        : withoutDevice("resolve " + text(address), errno);
  }

  static RdmaException cannotConnect(InetSocketAddress address, int errno) {
    if (errno == Errno.ECONNREFUSED) {
      return noListener(address);
    }
    if (errno == Errno.ETIMEDOUT) {
      return new RdmaException(
          Reason.TIMED_OUT,
          "%s does not answer: check that it has an RDMA device of the same kind, and that no firewall drops its packets"
              .formatted(text(address)));
    }
    if (errno == Errno.EHOSTUNREACH || errno == Errno.ENETUNREACH) {
      return cannotResolve(address, errno);
    }
    if (errno == Errno.EADDRINUSE) {
      return new RdmaException(
          Reason.ADDRESS_IN_USE,
          "TCP has the local port that the kernel chose for the way to %s: connect again"
              .formatted(text(address)));
    }
    return new RdmaException(
        Reason.CONNECTION_LOST,
        "The connection with %s broke during set-up (%s): check that an RDMA program listens there"
            .formatted(text(address), Errno.describe(errno)));
  }

  static RdmaException noListener(InetSocketAddress address) {
    return new RdmaException(
        Reason.NO_LISTENER,
        "Nobody listens on " + text(address) + ": start the server, or check the port");
  }

  static RdmaException refusedByFabric(InetSocketAddress address, int reason) {
    return new RdmaException(
        Reason.CONNECTION_LOST,
        "The connection manager at %s gave up on the connection, with InfiniBand reason %d: connect again"
            .formatted(text(address), reason));
  }

  static RdmaException peerLeft(int errno) {
    return new RdmaException(
        Reason.CONNECTION_LOST,
        "The peer went away during set-up (" + Errno.describe(errno) + "): connect again");
  }

  static RdmaException closed() {
    return new RdmaException(Reason.CLOSED, "The connection manager is closed");
  }

  static RdmaException removed() {
    return new RdmaException(
        Reason.DEVICE_FAILED, "The RDMA device was removed: connect again once it is back");
  }

  static RdmaException portDown(Device device, PortAttributes port) {
    return new RdmaException(
        Reason.UNREACHABLE,
        "Port %d of %s is %s: bring its link up, and on InfiniBand start a subnet manager"
            .formatted(port.number(), device.name(), port.state()));
  }

  /** A link that is down takes its routes with it, so that is a likely cause. */
  static RdmaException noDevice(String problem) {
    List<String> down = new ArrayList<>();
    try {
      for (String name : DEVICES.deviceNames()) {
        try (Device device = DEVICES.open(name)) {
          for (int number = 1; number <= device.attributes().ports(); number++) {
            PortAttributes port = device.port(number);
            if (port.state() != PortAttributes.State.ACTIVE) {
              down.add(String.valueOf(portDown(device, port).getMessage()));
            }
          }
        }
      }
    } catch (RdmaException e) {
      return new RdmaException(e.reason(), problem + ". " + e.getMessage(), e);
    }
    down.add("`rrdma devices` shows each device's addresses; iwarp:// needs no device");
    return new RdmaException(Reason.UNREACHABLE, problem + ". " + String.join(". ", down));
  }

  /** librdmacm opens the device on the way, and does not say if that was what failed. */
  private static RdmaException withoutDevice(String action, int errno) {
    return errno == Errno.EACCES || errno == Errno.EPERM || errno == Errno.ENOENT
        ? noDevice("Cannot " + action)
        : Errno.failure(action, errno);
  }
}

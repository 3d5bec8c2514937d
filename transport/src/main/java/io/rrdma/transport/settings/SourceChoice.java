package io.rrdma.transport.settings;

import io.rrdma.cm.Address;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.report.Text;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InterfaceAddress;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where a transport's connections start from, by its {@code sourceAddress} and {@code device}. The
 * addresses that it is given have a scheme. Immutable, and only the constructor blocks.
 */
public final class SourceChoice {
  public static final Setting<String> ADDRESS =
      new Setting<>(
          "sourceAddress",
          String.class,
          "",
          text -> text,
          text -> text.isEmpty() || literal(text) != null,
          "an IP address of this host, such as 192.0.2.2");
  public static final Setting<String> DEVICE = Setting.text("device", "");

  private static final String ADDRESS_IS = "rrdma.transport.sourceAddress is ";
  private static final String DEVICE_IS = "rrdma.transport.device is ";

  /** What a connection from the wrong place may end in. */
  private static final List<Reason> ASTRAY =
      List.of(Reason.UNREACHABLE, Reason.NO_LISTENER, Reason.TIMED_OUT);

  private final @Nullable InetAddress address;
  private final String device;
  private final List<InterfaceAddress> onDevice;

  /**
   * Looks both settings up on this host.
   *
   * @throws IllegalArgumentException if the host has no such address or device, or they disagree
   */
  public SourceChoice(Settings values) {
    address = literal(values.get(ADDRESS));
    device = values.get(DEVICE).strip();
    if (address != null && !HostAddresses.includes(address)) {
      throw new IllegalArgumentException(
          ADDRESS_IS + address.getHostAddress() + ", but this host has no such address");
    }
    try {
      onDevice = device.isEmpty() ? List.of() : HostAddresses.of(device);
    } catch (RdmaException e) {
      throw new IllegalArgumentException(
          Text.printable(DEVICE_IS + "'" + device + "', but cannot be used. " + e.getMessage()), e);
    }
    if (address != null && !mayBeOnDevice(address)) {
      throw new IllegalArgumentException(ADDRESS_IS + notOnDevice(address));
    }
  }

  /**
   * The address to connect from, or null if the host's routes are to choose.
   *
   * @throws RdmaException if there is none of the peer's IP family
   */
  public @Nullable InetAddress toward(Address peer) {
    if (!appliesTo(peer)) {
      return null;
    }
    InetAddress to = literal(peer.host());
    if (address != null) {
      if (to != null && isV4(to) != isV4(address)) {
        throw otherFamily(ADDRESS_IS + address.getHostAddress(), peer, to);
      }
      return address;
    }
    if (to == null) {
      return onDevice.getFirst().getAddress(); // The name is not looked up yet.
    }
    return onDevice.stream()
        .filter(own -> isV4(own.getAddress()) == isV4(to))
        .min(Comparator.comparing(own -> !HostAddresses.isNeighbour(own, to)))
        .orElseThrow(() -> otherFamily(DEVICE_IS + device, peer, to))
        .getAddress();
  }

  /**
   * The IP address that a listener binds in place of a wildcard, or else null.
   *
   * @throws RdmaException if the settings leave the listener no request to take
   */
  public @Nullable InetAddress narrow(Address listener) {
    InetAddress asked = appliesTo(listener) ? literal(listener.host()) : null;
    if (asked == null || asked.isLoopbackAddress()) {
      return null;
    }
    if (!asked.isAnyLocalAddress()) {
      if (isRdma(listener) && !mayBeOnDevice(asked)) {
        throw new RdmaException(Reason.UNREACHABLE, "Cannot listen on " + notOnDevice(asked));
      }
      return null;
    }
    if (address != null && isV4(asked) && !isV4(address)) {
      throw otherFamily(ADDRESS_IS + address.getHostAddress(), listener, asked);
    }
    return address;
  }

  /** Why a request that came through this device is not taken, or null if it is. */
  public @Nullable RdmaException refusal(Address peer, String through) {
    return device.isEmpty() || !isRdma(peer) || device.equals(through)
        ? null
        : new RdmaException(
            Reason.REJECTED,
            "The server's %s%s, but this came through %s".formatted(DEVICE_IS, device, through));
  }

  /** Names the setting in a failure to reach a peer, of which it may be the cause. */
  public RdmaException explain(Address peer, RdmaException cause) {
    if (!appliesTo(peer) || !ASTRAY.contains(cause.reason())) {
      return cause;
    }
    String setting = address == null ? DEVICE_IS + device : ADDRESS_IS + address.getHostAddress();
    return new RdmaException(cause.reason(), cause.getMessage() + " (" + setting + ")", cause);
  }

  private boolean appliesTo(Address other) {
    return !other.scheme().equals("shm")
        && (address != null || (isRdma(other) && !device.isEmpty()));
  }

  private boolean mayBeOnDevice(InetAddress ip) {
    return device.isEmpty() || onDevice.stream().anyMatch(own -> own.getAddress().equals(ip));
  }

  private String notOnDevice(InetAddress ip) {
    return "%s, but %s%s, which has only %s"
        .formatted(
            ip.getHostAddress(),
            DEVICE_IS,
            device,
            onDevice.stream().map(own -> own.getAddress().getHostAddress()).toList());
  }

  private static RdmaException otherFamily(String setting, Address other, InetAddress ip) {
    return new RdmaException(
        Reason.UNREACHABLE,
        "%s, but %s needs an %s address: use one IP family for both"
            .formatted(setting, other, isV4(ip) ? "IPv4" : "IPv6"));
  }

  private static boolean isRdma(Address other) {
    return other.scheme().equals("rdma");
  }

  private static boolean isV4(InetAddress ip) {
    return ip instanceof Inet4Address;
  }

  private static @Nullable InetAddress literal(String text) {
    try {
      return InetAddress.ofLiteral(text);
    } catch (IllegalArgumentException _) {
      return null;
    }
  }
}

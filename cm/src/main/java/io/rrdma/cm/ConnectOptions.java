package io.rrdma.cm;

import io.rrdma.verbs.engine.Traffic;
import java.net.InetAddress;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** How to reach a listener. Immutable. */
public final class ConnectOptions {
  private static final ConnectOptions DEFAULTS =
      new ConnectOptions(Duration.ofSeconds(10), null, Traffic.DEFAULTS);

  final Duration timeout;
  final @Nullable InetAddress source;
  final Traffic traffic;

  private ConnectOptions(Duration timeout, @Nullable InetAddress source, Traffic traffic) {
    this.timeout = timeout;
    this.source = source;
    this.traffic = traffic;
  }

  /** A time-out of 10 s, any source address, and type of service 0. */
  public static ConnectOptions defaults() {
    return DEFAULTS;
  }

  /** Limits the time from resolving to {@link CmEvent.Established}. */
  public ConnectOptions withTimeout(Duration timeout) {
    return new ConnectOptions(checkTimeout(timeout), source, traffic);
  }

  /** Sends from this local address, which on an adapter also picks the device. */
  public ConnectOptions withSource(InetAddress source) {
    return new ConnectOptions(timeout, Objects.requireNonNull(source, "source"), traffic);
  }

  /**
   * Sets the IP type of service, from 0 to 255, where 0 leaves it to the host. On RoCE it is the
   * traffic class of both directions, and the host maps it to a priority. On InfiniBand, with an
   * IPv4 address, it is the QoS class from which the subnet manager picks the service level.
   */
  public ConnectOptions withTypeOfService(int typeOfService) {
    return new ConnectOptions(timeout, source, marked(traffic, typeOfService));
  }

  /**
   * Sets how long an adapter waits for an acknowledgement before it repeats a packet: at most an
   * hour, and rounded up to 4.096 µs times a power of two. The default is 537 ms on RoCE, and the
   * subnet manager's on InfiniBand. iWARP and shared memory ignore it.
   */
  public ConnectOptions withAckTimeout(Duration ackTimeout) {
    return new ConnectOptions(timeout, source, repeated(traffic, ackTimeout));
  }

  static Traffic marked(Traffic traffic, int typeOfService) {
    return new Traffic(
        ConnectParameters.checkRange("type of service", typeOfService, 255), traffic.ackTimeout());
  }

  static Traffic repeated(Traffic traffic, Duration ackTimeout) {
    if (!ackTimeout.isPositive() || ackTimeout.compareTo(Duration.ofHours(1)) > 0) {
      throw new IllegalArgumentException(
          "The ACK time-out must be positive and at most an hour, but is " + ackTimeout);
    }
    return new Traffic(traffic.typeOfService(), ackTimeout);
  }

  static Duration checkTimeout(Duration timeout) {
    if (!timeout.isPositive()) {
      throw new IllegalArgumentException("The time-out must be positive, but is " + timeout);
    }
    return timeout;
  }
}

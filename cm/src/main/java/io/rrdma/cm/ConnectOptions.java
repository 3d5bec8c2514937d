package io.rrdma.cm;

import java.net.InetAddress;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** How to reach a listener. Immutable. */
public final class ConnectOptions {
  private static final ConnectOptions DEFAULTS =
      new ConnectOptions(Duration.ofSeconds(10), null, 0);

  final Duration timeout;
  final @Nullable InetAddress source;
  final int typeOfService;

  private ConnectOptions(Duration timeout, @Nullable InetAddress source, int typeOfService) {
    this.timeout = timeout;
    this.source = source;
    this.typeOfService = typeOfService;
  }

  /** A time-out of 10 s, any source address, and type of service 0. */
  public static ConnectOptions defaults() {
    return DEFAULTS;
  }

  /** Limits the time from resolving to {@link CmEvent.Established}. */
  public ConnectOptions withTimeout(Duration timeout) {
    return new ConnectOptions(checkTimeout(timeout), source, typeOfService);
  }

  /** Sends from this local address, which on an adapter also picks the device. */
  public ConnectOptions withSource(InetAddress source) {
    return new ConnectOptions(timeout, Objects.requireNonNull(source, "source"), typeOfService);
  }

  /** Sets the IP type of service, from 0 to 255, which selects RoCE's traffic class. */
  public ConnectOptions withTypeOfService(int typeOfService) {
    return new ConnectOptions(
        timeout, source, ConnectParameters.checkRange("type of service", typeOfService, 255));
  }

  static Duration checkTimeout(Duration timeout) {
    if (!timeout.isPositive()) {
      throw new IllegalArgumentException("The time-out must be positive, but is " + timeout);
    }
    return timeout;
  }
}

package io.rrdma.cm;

import io.rrdma.verbs.engine.Traffic;
import java.time.Duration;

/** How a listener treats the connections that it accepts. Immutable. */
public final class ListenOptions {
  private static final ListenOptions DEFAULTS =
      new ListenOptions(Duration.ofSeconds(30), Traffic.DEFAULTS);

  final Duration timeout;
  final Traffic traffic;

  private ListenOptions(Duration timeout, Traffic traffic) {
    this.timeout = timeout;
    this.traffic = traffic;
  }

  /** A time-out of 30 s. On RoCE and InfiniBand the rest follows each request. */
  public static ListenOptions defaults() {
    return DEFAULTS;
  }

  /** Limits the time from a request's arrival to {@link CmEvent.Established}. */
  public ListenOptions withTimeout(Duration timeout) {
    return new ListenOptions(ConnectOptions.checkTimeout(timeout), traffic);
  }

  /**
   * Sets the IP type of service of what this side sends, from 0 to 255. On RoCE 0 means the
   * request's, and a VLAN's priority is always the request's. InfiniBand ignores it, since the
   * connecting side's path holds for both directions.
   */
  public ListenOptions withTypeOfService(int typeOfService) {
    return new ListenOptions(timeout, ConnectOptions.marked(traffic, typeOfService));
  }

  /** As {@link ConnectOptions#withAckTimeout}, for this side. The default is the request's. */
  public ListenOptions withAckTimeout(Duration ackTimeout) {
    return new ListenOptions(timeout, ConnectOptions.repeated(traffic, ackTimeout));
  }
}

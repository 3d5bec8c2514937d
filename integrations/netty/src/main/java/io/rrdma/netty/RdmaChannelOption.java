package io.rrdma.netty;

import io.netty.channel.ChannelOption;
import java.time.Duration;

/** The options that a socket does not have. Set them before the channel binds or connects. */
public final class RdmaChannelOption {
  /**
   * The engine for an address that names none, such as an {@link java.net.InetSocketAddress}:
   * {@code shm}, {@code iwarp} or {@code rdma}. The default, {@code auto}, takes the best that
   * reaches the peer. With {@code shm} the host and port lead to the server as they do with {@code
   * auto}, and a connection on another engine is refused.
   */
  public static final ChannelOption<String> ENGINE =
      ChannelOption.valueOf(RdmaChannelOption.class, "ENGINE");

  /**
   * How long the peer's event loop may be blocked, frozen or cut off before the channel fails. The
   * default is 15 minutes, about as long as TCP tries. Less than the transport's {@code
   * heartbeatTimeout} counts as that. The death of the peer's process is noticed at once.
   */
  public static final ChannelOption<Duration> SILENCE_TIMEOUT =
      ChannelOption.valueOf(RdmaChannelOption.class, "SILENCE_TIMEOUT");

  private RdmaChannelOption() {}
}

package io.rrdma.netty.grpc;

import io.grpc.ChannelCredentials;
import io.grpc.InsecureServerCredentials;
import io.grpc.ServerCredentials;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.rrdma.cm.Address;
import io.rrdma.netty.RdmaAddress;
import io.rrdma.netty.RdmaChannelOption;
import io.rrdma.netty.RdmaIoHandler;
import io.rrdma.netty.RdmaServerSocketChannel;
import io.rrdma.netty.RdmaSocketChannel;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * gRPC's own builders, set up for any engine. They run on {@link #eventLoops}, unless they are then
 * given another group of {@link RdmaIoHandler}s. Any thread may call.
 */
@SuppressWarnings("exports") // gRPC is optional, so the module does not pass it on.
public final class RdmaGrpc {
  /** Also without its slashes, which the parser then asks for. {@code rdma:7471} names a host. */
  private static final Pattern HAS_ENGINE =
      Pattern.compile("(?i)\\W*(shm|iwarp|rdma):(?![0-9]+\\W*$)");

  private static @Nullable EventLoopGroup eventLoops;

  private RdmaGrpc() {}

  /**
   * A server without TLS, at {@code host:port} or an address with a scheme.
   *
   * @throws io.rrdma.verbs.RdmaException if the address is malformed
   */
  public static NettyServerBuilder server(String address) {
    return onEventLoops(NettyServerBuilder.forAddress(RdmaAddress.of(address)));
  }

  /** A server with gRPC's own TLS, or with {@link InsecureServerCredentials}. */
  public static NettyServerBuilder server(String address, ServerCredentials credentials) {
    return onEventLoops(NettyServerBuilder.forAddress(RdmaAddress.of(address), credentials));
  }

  /**
   * A channel to an address with a scheme, or to any target that gRPC resolves, such as {@code
   * host:port} or {@code dns:///host:port}. What a resolver finds is a bare address, unless {@link
   * RdmaChannelOption#ENGINE} is set or it gives {@link RdmaAddress}es. The authority of {@code
   * shm://name} is that name. As always in gRPC, it uses TLS unless {@code usePlaintext()} follows.
   *
   * @throws io.rrdma.verbs.RdmaException if an address with a scheme is malformed
   */
  public static NettyChannelBuilder channel(String target) {
    return channelTo(target, null);
  }

  /** Like the other {@code channel}, with these credentials. */
  public static NettyChannelBuilder channel(String target, ChannelCredentials credentials) {
    return channelTo(target, Objects.requireNonNull(credentials, "credentials"));
  }

  /**
   * The loops that all these builders share: up to one for each core, which starts at its first
   * use. They take the system properties {@code rrdma.transport.*}. Their threads are daemons. Shut
   * them down only as the last step of a shutdown hook, which then waits for the last replies.
   */
  public static synchronized EventLoopGroup eventLoops() {
    if (eventLoops == null) {
      eventLoops =
          new MultiThreadIoEventLoopGroup(
              Runtime.getRuntime().availableProcessors(),
              new DefaultThreadFactory("rrdma-grpc", true),
              RdmaIoHandler.newFactory(builder -> builder.properties(System.getProperties())));
    }
    return eventLoops;
  }

  private static NettyServerBuilder onEventLoops(NettyServerBuilder builder) {
    return builder
        .channelFactory(RdmaServerSocketChannel::new)
        .bossEventLoopGroup(eventLoops())
        .workerEventLoopGroup(eventLoops());
  }

  private static NettyChannelBuilder channelTo(
      String target, @Nullable ChannelCredentials credentials) {
    NettyChannelBuilder builder =
        HAS_ENGINE.matcher(target).lookingAt()
            ? forAddress(RdmaAddress.of(target), credentials)
            : forTarget(target.strip(), credentials);
    return builder
        .channelFactory(RdmaSocketChannel::new)
        .eventLoopGroup(eventLoops())
        .proxyDetector(_ -> null); // An HTTP proxy speaks only TCP.
  }

  /** A host goes through gRPC's resolver, so that it can balance over the host's addresses. */
  private static NettyChannelBuilder forAddress(
      RdmaAddress given, @Nullable ChannelCredentials credentials) {
    Address address = given.address();
    if (address.scheme().equals("shm")) {
      NettyChannelBuilder builder =
          credentials == null
              ? NettyChannelBuilder.forAddress(given)
              : NettyChannelBuilder.forAddress(given, credentials);
      return builder.overrideAuthority(address.host());
    }
    NettyChannelBuilder builder =
        credentials == null
            ? NettyChannelBuilder.forAddress(address.host(), address.port())
            : NettyChannelBuilder.forAddress(address.host(), address.port(), credentials);
    return builder.withOption(RdmaChannelOption.ENGINE, address.scheme());
  }

  private static NettyChannelBuilder forTarget(
      String target, @Nullable ChannelCredentials credentials) {
    return credentials == null
        ? NettyChannelBuilder.forTarget(target)
        : NettyChannelBuilder.forTarget(target, credentials);
  }
}

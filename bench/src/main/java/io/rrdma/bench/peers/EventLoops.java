package io.rrdma.bench.peers;

import io.netty.channel.DefaultSelectStrategyFactory;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SelectStrategyFactory;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.util.List;

/** One Netty thread, on the native epoll transport unless another is given. */
final class EventLoops {
  static final List<String> JVM_OPTIONS =
      List.of(
          "--sun-misc-unsafe-memory-access=allow",
          "-Dio.netty.noUnsafe=false",
          "-Dio.netty.leakDetection.level=disabled",
          "-Dio.netty.buffer.checkBounds=false",
          "-Dio.netty.buffer.checkAccessible=false");

  private EventLoops() {}

  static EventLoopGroup create(boolean busyPolling) {
    SelectStrategyFactory strategy =
        busyPolling ? () -> (pollNow, _) -> pollNow.get() : DefaultSelectStrategyFactory.INSTANCE;
    return of(EpollIoHandler.newFactory(0, strategy));
  }

  static EventLoopGroup of(IoHandlerFactory transport) {
    return new MultiThreadIoEventLoopGroup(1, new DefaultThreadFactory("netty", true), transport);
  }
}

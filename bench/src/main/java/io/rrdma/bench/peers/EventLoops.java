package io.rrdma.bench.peers;

import io.netty.channel.DefaultSelectStrategyFactory;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SelectStrategyFactory;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.util.ResourceLeakDetector;
import io.netty.util.concurrent.DefaultThreadFactory;

/** One Netty thread on the native epoll transport. */
final class EventLoops {
  private EventLoops() {}

  static EventLoopGroup create(boolean busyPolling) {
    ResourceLeakDetector.setLevel(ResourceLeakDetector.Level.DISABLED);
    SelectStrategyFactory strategy =
        busyPolling ? () -> (pollNow, _) -> pollNow.get() : DefaultSelectStrategyFactory.INSTANCE;
    return new MultiThreadIoEventLoopGroup(
        1, new DefaultThreadFactory("netty", true), EpollIoHandler.newFactory(0, strategy));
  }
}

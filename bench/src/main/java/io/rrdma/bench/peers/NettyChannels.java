package io.rrdma.bench.peers;

import io.netty.channel.Channel;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.ServerChannel;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.rrdma.netty.RdmaAddress;
import io.rrdma.netty.RdmaIoHandler;
import io.rrdma.netty.RdmaServerSocketChannel;
import io.rrdma.netty.RdmaSocketChannel;
import java.net.InetSocketAddress;
import java.net.SocketAddress;

/** All that differs between the runs of one program on Netty's transport and on ours. */
public enum NettyChannels {
  /** With default settings, which system properties may change. */
  OURS,
  /** With a loop that sleeps when it has nothing to do, as people run it. */
  EPOLL,
  /** With a loop that never sleeps. */
  EPOLL_POLLING;

  /** {@code mayPoll} is false where polling would only take the core from the application. */
  EventLoopGroup newLoop(boolean mayPoll) {
    return this == OURS
        ? EventLoops.of(RdmaIoHandler.newFactory(b -> b.properties(System.getProperties())))
        : EventLoops.create(this == EPOLL_POLLING && mayPoll);
  }

  Class<? extends ServerChannel> serverType() {
    return this == OURS ? RdmaServerSocketChannel.class : EpollServerSocketChannel.class;
  }

  Class<? extends Channel> clientType() {
    return this == OURS ? RdmaSocketChannel.class : EpollSocketChannel.class;
  }

  SocketAddress toListenOn(String place) {
    return this == OURS ? RdmaAddress.of(place) : TcpPeer.loopback(0);
  }

  /** What the client is told of a server that was given that place. */
  String announce(String place, SocketAddress bound) {
    int port = ((InetSocketAddress) bound).getPort();
    return this == OURS ? place.replaceFirst(":0$", ":" + port) : String.valueOf(port);
  }

  SocketAddress toConnectTo(String announced) {
    return this == OURS ? RdmaAddress.of(announced) : TcpPeer.loopback(Integer.parseInt(announced));
  }
}

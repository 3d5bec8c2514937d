package io.rrdma.netty;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.util.concurrent.Future;
import io.rrdma.testing.Await;
import io.rrdma.testing.TestEngine;
import io.rrdma.transport.Counter;
import io.rrdma.transport.TransportBuilder;
import java.net.SocketAddress;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;

/** A server and its clients on one engine. Each channel has a {@link Probe}. */
final class ChannelRig implements AutoCloseable {
  final EventLoopGroup boss;
  final EventLoopGroup workers;
  final EventLoopGroup clients;
  final ServerBootstrap server = new ServerBootstrap();
  final Bootstrap client = new Bootstrap();
  final BlockingQueue<Probe> children = new LinkedBlockingQueue<>();
  private final TestEngine engine;
  Channel listener;

  ChannelRig(TestEngine engine) {
    this(engine, 1, _ -> {});
  }

  ChannelRig(TestEngine engine, int workerCount, Consumer<TransportBuilder> settings) {
    this.engine = engine;
    var handlers =
        RdmaIoHandler.newFactory(
            settings.andThen(builder -> builder.adapterTestMode(engine.adapterTestMode())));
    boss = new MultiThreadIoEventLoopGroup(1, handlers);
    workers = new MultiThreadIoEventLoopGroup(workerCount, handlers);
    clients = new MultiThreadIoEventLoopGroup(1, handlers);
    client.group(clients).channel(RdmaSocketChannel.class);
    server.group(boss, workers).channel(RdmaServerSocketChannel.class);
    server.childHandler(
        new ChannelInitializer<Channel>() {
          @Override
          protected void initChannel(Channel child) {
            Probe probe = new Probe();
            child.pipeline().addLast(probe);
            children.add(probe);
          }
        });
  }

  static <F extends Future<?>> F done(F future) {
    assertTrue(future.awaitUninterruptibly(Await.PATIENCE.toMillis()), "It is still " + future);
    return future;
  }

  static Channel succeed(ChannelFuture future) {
    return done(future).syncUninterruptibly().channel();
  }

  static long count(EventLoop loop, Counter counter) {
    return RdmaIoHandler.transportOf(loop).count(counter);
  }

  static void shutDown(EventLoopGroup group) {
    done(group.shutdownGracefully(0, 30, SECONDS)).syncUninterruptibly();
  }

  /** Returns once the group's next loop is blocked, until the result is completed. */
  static CompletableFuture<Void> block(EventLoopGroup group) {
    CompletableFuture<Void> blocked = new CompletableFuture<>();
    CompletableFuture<Void> release = new CompletableFuture<>();
    group.execute(
        () -> {
          blocked.complete(null);
          release.join();
        });
    Await.until("a blocked loop", blocked::isDone);
    return release;
  }

  /** Binds at the first call. */
  SocketAddress address() {
    if (listener == null) {
      listener = succeed(server.bind(RdmaAddress.of(engine.newAddress())));
    }
    return listener.localAddress();
  }

  String addressText() {
    return ChannelTarget.of(address(), ChannelTarget.AUTO).address().toString();
  }

  Probe connect() {
    return connect(address());
  }

  Probe connect(SocketAddress address) {
    Probe probe = new Probe();
    succeed(client.clone().handler(probe).connect(address));
    return probe;
  }

  Throwable refusal(SocketAddress address) {
    return done(client.clone().handler(new Probe()).connect(address)).cause();
  }

  Probe child() {
    Await.until("a child", () -> !children.isEmpty());
    return children.remove();
  }

  @Override
  public void close() {
    List.of(boss, workers, clients).forEach(ChannelRig::shutDown);
  }
}

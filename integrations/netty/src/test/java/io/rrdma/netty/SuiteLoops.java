package io.rrdma.netty;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.ChannelFactory;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.ServerChannel;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapComboFactory;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapFactory;
import java.util.List;
import java.util.function.Function;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Gives one class of Netty's suite its event loops and channels, and fails it if a buffer leaks.
 */
final class SuiteLoops implements BeforeAllCallback, AfterAllCallback {
  static final List<String> ENGINES = List.of("shm", "iwarp");

  private static EventLoopGroup boss;
  private static EventLoopGroup workers;
  private static EventLoopGroup clients;

  static ServerBootstrap server(String engine) {
    ChannelFactory<ServerChannel> channels = () -> new RdmaServerSocketChannel(engine);
    return new ServerBootstrap().group(boss, workers).channelFactory(channels);
  }

  static Bootstrap client(String engine) {
    return client(engine, RdmaSocketChannel::new);
  }

  static Bootstrap client(String engine, Function<String, RdmaSocketChannel> maker) {
    ChannelFactory<RdmaSocketChannel> channels = () -> maker.apply(engine);
    return new Bootstrap().group(clients).channelFactory(channels);
  }

  static List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> pairs() {
    return ENGINES.stream().map(SuiteLoops::pair).toList();
  }

  static List<BootstrapFactory<ServerBootstrap>> servers() {
    return ENGINES.stream().<BootstrapFactory<ServerBootstrap>>map(e -> () -> server(e)).toList();
  }

  static List<BootstrapFactory<Bootstrap>> clients(Function<String, RdmaSocketChannel> maker) {
    return ENGINES.stream().<BootstrapFactory<Bootstrap>>map(e -> () -> client(e, maker)).toList();
  }

  @Override
  public void beforeAll(ExtensionContext context) {
    Logger.getLogger("").setLevel(Level.WARNING);
    boss = new MultiThreadIoEventLoopGroup(1, RdmaIoHandler.newFactory());
    workers = new MultiThreadIoEventLoopGroup(2, RdmaIoHandler.newFactory());
    clients = new MultiThreadIoEventLoopGroup(2, RdmaIoHandler.newFactory());
  }

  @Override
  public void afterAll(ExtensionContext context) {
    List.of(boss, workers, clients).stream()
        .map(group -> group.shutdownGracefully(0, 30, SECONDS))
        .toList()
        .forEach(ended -> ended.syncUninterruptibly());
    boss = workers = clients = null;
    assertEquals(List.of(), LeakRecorder.takeLeaks());
  }

  private static BootstrapComboFactory<ServerBootstrap, Bootstrap> pair(String engine) {
    return new BootstrapComboFactory<>() {
      @Override
      public ServerBootstrap newServerInstance() {
        return server(engine);
      }

      @Override
      public Bootstrap newClientInstance() {
        return client(engine);
      }
    };
  }
}

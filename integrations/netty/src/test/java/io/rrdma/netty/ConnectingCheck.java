package io.rrdma.netty;

import static io.rrdma.netty.ChannelRig.count;
import static io.rrdma.netty.ChannelRig.succeed;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.netty.channel.ConnectTimeoutException;
import io.rrdma.reactor.RdmaServer;
import io.rrdma.testing.Await;
import io.rrdma.testing.TestEngine;
import io.rrdma.transport.Counter;
import java.net.ConnectException;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** What takes time to show about setting up. */
@ParameterizedClass
@MethodSource("io.rrdma.testing.TestEngine#all")
@ExtendWith(NoLeaks.class)
@SuppressWarnings("FutureReturnValueIgnored")
class ConnectingCheck {
  @Parameter TestEngine engine;

  @Test
  void aServerThatDoesNotReadAcceptsNobodyAndLosesNothing() {
    try (var rig = new ChannelRig(engine)) {
      rig.server.option(ChannelOption.AUTO_READ, false).option(ChannelOption.SO_BACKLOG, 1);
      for (int i = 0; i < 3; i++) {
        Channel client = rig.connect().channel;
        client.writeAndFlush(Probe.bytes(0, 100_000));
        succeed(client.close());
      }
      assertEquals(0, rig.children.size());
      rig.listener.read();
      expectAll(rig.child());
      assertEquals(0, rig.children.size());
      rig.listener.config().setAutoRead(true);
      expectAll(rig.child());
      expectAll(rig.child());
    }
  }

  @Test
  void aClientThatWaitsInTheBacklogIsResetWhenTheServerCloses() {
    try (var rig = new ChannelRig(engine)) {
      rig.server.option(ChannelOption.AUTO_READ, false);
      Probe client = rig.connect();
      rig.listener.close();
      client.await("inactive");
      assertEquals("Connection reset", client.errors.getFirst().getMessage());
    }
  }

  @Test
  void aReadBeforeTheConnectIsServedAfterIt() {
    try (var rig = new ChannelRig(engine)) {
      Probe client = new Probe();
      rig.client.option(ChannelOption.AUTO_READ, false).handler(client);
      succeed(succeed(rig.client.register()).read().connect(rig.address()));
      rig.child().channel.writeAndFlush(Probe.bytes(0, 4));
      client.awaitBytes(4);
    }
  }

  @Test
  void theChannelsTimeOutBoundsAConnectAndNotTheTransports() {
    try (var rig = new ChannelRig(engine, 1, b -> b.connectTimeout(Duration.ofMillis(200)))) {
      SocketAddress address = rig.address();
      CompletableFuture<Void> unblock = ChannelRig.block(rig.boss);
      try {
        rig.client.option(ChannelOption.CONNECT_TIMEOUT_MILLIS, 700);
        Throwable refusal = rig.refusal(address);
        assertInstanceOf(ConnectTimeoutException.class, refusal);
        assertTrue(refusal.getMessage().contains("700 ms"), refusal.getMessage());
      } finally {
        unblock.complete(null);
      }
    }
  }

  @Test
  void aLoopTakesMoreChannelsThanATransportsDefault() {
    try (var rig = new ChannelRig(engine)) {
      List<Probe> clients = new ArrayList<>();
      for (int i = 0; i < 700; i++) {
        clients.add(rig.connect());
        rig.child().channel.writeAndFlush(Probe.bytes(0, 1));
      }
      clients.forEach(client -> client.awaitBytes(1));
      assertEquals(700, count(rig.workers.next(), Counter.CONNECTIONS));
      clients.forEach(client -> client.channel.close());
      Await.until("their end", () -> count(rig.workers.next(), Counter.CONNECTIONS) == 0);
    }
  }

  @Test
  void reactorRdmaAndAChannelTellEachOtherApart() {
    try (var rig = new ChannelRig(engine);
        var server = RdmaServer.builder().bind(engine.newAddress()).block()) {
      Throwable refusal = rig.refusal(RdmaAddress.of(server.address().toString()));
      assertInstanceOf(ConnectException.class, refusal);
      assertTrue(refusal.getMessage().contains("RdmaServerSocketChannel"), refusal.getMessage());
    }
  }

  private static void expectAll(Probe child) {
    child.await("inactive");
    assertEquals(List.of("inactive after 100000"), child.events);
  }
}

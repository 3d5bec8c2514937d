package io.rrdma.netty;

import static io.rrdma.netty.ChannelRig.count;
import static io.rrdma.netty.ChannelRig.done;
import static io.rrdma.netty.ChannelRig.succeed;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.netty.channel.Channel;
import io.netty.channel.EventLoop;
import io.rrdma.testing.TestEngine;
import io.rrdma.transport.Connection;
import io.rrdma.transport.Counter;
import io.rrdma.transport.Listener;
import io.rrdma.transport.Transport;
import io.rrdma.verbs.RdmaException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.HashSet;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** Binding, connecting, and which loop gets a child. */
@ParameterizedClass
@MethodSource("io.rrdma.testing.TestEngine#all")
@ExtendWith(NoLeaks.class)
@SuppressWarnings("FutureReturnValueIgnored")
class ChannelAcceptingTest {
  @Parameter TestEngine engine;

  @Test
  void childrenSpreadOverTheWorkersAndEachIsPolledByItsOwnLoop() {
    try (var rig = new ChannelRig(engine, 3, _ -> {})) {
      rig.workers.next(); // Nothing may rest on where the group's turn stands.
      Set<InetSocketAddress> peers = new HashSet<>();
      for (int i = 0; i < 6; i++) {
        Probe client = rig.connect();
        Probe child = rig.child();
        client.channel.writeAndFlush(Probe.bytes(0, 10));
        child.awaitBytes(10);
        assertTrue(child.channel.eventLoop().inEventLoop(child.reader));
        assertEquals(client.channel.localAddress(), child.channel.remoteAddress());
        assertEquals(client.channel.remoteAddress(), child.channel.localAddress());
        assertEquals(engine.scheme(), child.channel.engine());
        assertTrue(peers.add(child.channel.remoteAddress()));
      }
      rig.workers.forEach(loop -> assertEquals(2, count((EventLoop) loop, Counter.CONNECTIONS)));
      assertEquals(0, count(rig.boss.next(), Counter.CONNECTIONS));
    }
  }

  @Test
  void anAddressIsInUseUntilItsChannelHasClosed() {
    try (var rig = new ChannelRig(engine)) {
      SocketAddress address = rig.address();
      rig.connect();
      assertInstanceOf(BindException.class, done(rig.server.bind(address)).cause());
      succeed(rig.listener.close());
      Channel second = succeed(rig.server.bind(address));
      rig.connect(address);
      succeed(second.close());
      assertInstanceOf(ConnectException.class, rig.refusal(address));
    }
  }

  @Test
  void aPeerOfAnotherProtocolIsNamed() {
    try (var rig = new ChannelRig(engine);
        var transport = Transport.builder().build()) {
      Listener echo = transport.listen(engine.newAddress(), Connection::offer);
      Throwable refusal = rig.refusal(RdmaAddress.of(echo.address().toString()));
      assertInstanceOf(ConnectException.class, refusal);
      assertTrue(refusal.getMessage().contains("RdmaServerSocketChannel"), refusal.getMessage());

      RdmaException cause = ForeignPeer.send(transport, rig, new byte[16]);
      assertTrue(cause.getMessage().contains("no RdmaSocketChannel"), cause.getMessage());
      assertEquals(0, rig.children.size());
    }
  }
}

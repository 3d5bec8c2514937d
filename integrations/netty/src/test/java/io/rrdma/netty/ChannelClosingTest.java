package io.rrdma.netty;

import static io.rrdma.netty.ChannelRig.count;
import static io.rrdma.netty.ChannelRig.done;
import static io.rrdma.netty.ChannelRig.shutDown;
import static io.rrdma.netty.ChannelRig.succeed;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.netty.buffer.AbstractByteBufAllocator;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelOption;
import io.rrdma.testing.Await;
import io.rrdma.testing.TestEngine;
import io.rrdma.transport.Counter;
import java.net.SocketException;
import java.nio.channels.ClosedChannelException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** What reaches the peer when a channel ends. */
@ParameterizedClass
@MethodSource("io.rrdma.testing.TestEngine#all")
@ExtendWith(NoLeaks.class)
@SuppressWarnings("FutureReturnValueIgnored")
class ChannelClosingTest {
  @Parameter TestEngine engine;

  @Test
  void flushedBytesReachAReaderThatStartsAfterTheWritersGroupHasEnded() {
    try (var rig = new ChannelRig(engine)) {
      rig.server.childOption(ChannelOption.AUTO_READ, false);
      Channel client = rig.connect().channel;
      Probe child = rig.child();
      ChannelFuture write = client.writeAndFlush(Probe.bytes(0, 1_000_000));
      client.close();
      shutDown(rig.clients);
      assertTrue(write.isSuccess());
      assertEquals(0, child.received.get());
      child.channel.config().setAutoRead(true);
      child.await("inactive");
      assertEquals(List.of("inactive after 1000000"), child.events);
    }
  }

  @Test
  void aCloseThatFindsNoMemoryForTheLastBytesIsAReset() {
    try (var rig = new ChannelRig(engine)) {
      rig.server.childOption(ChannelOption.AUTO_READ, false);
      Channel client = rig.connect().channel;
      Probe child = rig.child();
      client
          .config()
          .setAllocator(
              new AbstractByteBufAllocator() {
                @Override
                protected ByteBuf newHeapBuffer(int initial, int most) {
                  throw new OutOfMemoryError("expected by the test");
                }

                @Override
                protected ByteBuf newDirectBuffer(int initial, int most) {
                  return newHeapBuffer(initial, most);
                }

                @Override
                public boolean isDirectBufferPooled() {
                  return false;
                }
              });
      // A blocked reader returns no credits, so the connection cannot take all.
      CompletableFuture<Void> unblock = ChannelRig.block(rig.workers);
      try {
        ChannelFuture write = client.writeAndFlush(Probe.bytes(0, 8 << 20));
        succeed(client.close());
        assertInstanceOf(OutOfMemoryError.class, write.cause());
      } finally {
        unblock.complete(null);
      }
      child.channel.config().setAutoRead(true);
      child.await("inactive");
      assertInstanceOf(SocketException.class, child.errors.getFirst());
    }
  }

  @Test
  void aChannelThatHasEndedItsOutputStillReads() {
    try (var rig = new ChannelRig(engine)) {
      rig.server.childOption(ChannelOption.ALLOW_HALF_CLOSURE, true);
      rig.client.option(ChannelOption.SO_LINGER, 1);
      Probe client = rig.connect();
      Probe child = rig.child();
      client.channel.writeAndFlush(Probe.bytes(0, 500_000));
      succeed(client.channel.shutdownOutput());
      assertTrue(client.channel.isActive() && client.channel.isOutputShutdown());
      assertFalse(client.channel.isInputShutdown());
      Throwable late = done(client.channel.writeAndFlush(Probe.bytes(0, 1))).cause();
      assertInstanceOf(ClosedChannelException.class, late);
      child.await("end");
      child.channel.writeAndFlush(Probe.bytes(0, 7));
      succeed(child.channel.shutdown());
      client.await("inactive");
      assertEquals(List.of("end after 500000"), child.events);
      assertEquals(List.of("inactive after 7"), client.events);
      assertInstanceOf(ClosedChannelException.class, done(client.channel.shutdownInput()).cause());
      assertInstanceOf(ClosedChannelException.class, done(client.channel.shutdownOutput()).cause());
    }
  }

  @Test
  void aCloseByTheListenerOfAnEarlierWriteRepeatsAndLosesNothing() {
    try (var rig = new ChannelRig(engine)) {
      Channel client = rig.connect().channel;
      client.write(Probe.bytes(0, 10)).addListener(ChannelFutureListener.CLOSE);
      client.write(Probe.bytes(10, 20));
      ChannelFuture last = client.writeAndFlush(Probe.bytes(30, 300_000));
      Probe child = rig.child();
      child.await("inactive");
      assertEquals(List.of("inactive after 300030"), child.events);
      succeed(last);
    }
  }

  @Test
  void anEarlyAnswerIsReadBeforeTheWriteThatItCutsShortFails() {
    try (var rig = new ChannelRig(engine)) {
      rig.server.childOption(ChannelOption.AUTO_READ, false);
      Probe client = rig.connect();
      ChannelFuture upload = client.channel.writeAndFlush(Probe.bytes(0, 5_000_000));
      done(rig.clients.submit(() -> {}));
      rig.child().channel.writeAndFlush(Probe.bytes(0, 9)).addListener(ChannelFutureListener.CLOSE);
      client.await("inactive");
      assertEquals(List.of("inactive after 9"), client.events);
      assertInstanceOf(ClosedChannelException.class, upload.cause());
    }
  }

  @Test
  void aResetComesBehindTheBytesAndWaitsForARead() {
    try (var rig = new ChannelRig(engine)) {
      rig.server.childOption(ChannelOption.AUTO_READ, false);
      Channel client = rig.connect().channel;
      Probe child = rig.child();
      client.config().setOption(ChannelOption.SO_LINGER, 0);
      client.writeAndFlush(Probe.bytes(0, 100)).addListener(ChannelFutureListener.CLOSE);
      Await.until("the reset", () -> count(rig.workers.next(), Counter.CONNECTIONS) == 0);
      done(rig.workers.submit(() -> {}));
      assertEquals(0, child.received.get());
      child.channel.read();
      child.await("inactive");
      assertEquals(
          List.of("java.net.SocketException: Connection reset after 100", "inactive after 100"),
          child.events);
    }
  }
}

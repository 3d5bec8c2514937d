package io.rrdma.netty;

import static io.rrdma.netty.ChannelRig.done;
import static io.rrdma.netty.ChannelRig.succeed;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.EventLoop;
import io.rrdma.testing.Await;
import io.rrdma.testing.TestEngine;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** The event loop, and what does not depend on the engine. */
@ExtendWith(NoLeaks.class)
@SuppressWarnings("FutureReturnValueIgnored")
class RdmaIoHandlerTest {
  private static final TestEngine SHM = TestEngine.parse("shm");

  /** An unwoken loop looks at its tasks when its next timer is due, here in an hour. */
  @Test
  void noWakeUpIsLost() {
    try (var rig = new ChannelRig(SHM, 1, b -> b.sleepAfter(Duration.ZERO))) {
      EventLoop loop = rig.clients.next();
      loop.schedule(() -> {}, 1, HOURS);
      for (int i = 0; i < 2000; i++) {
        done(loop.submit(() -> {}));
      }
      done(loop.schedule(() -> {}, 1, MILLISECONDS));

      CountDownLatch ran = new CountDownLatch(2);
      var own = RdmaIoHandler.transportOf(loop).nextLoop();
      own.execute(() -> own.timer(() -> loop.execute(ran::countDown)).set(1_000_000));
      Await.until("a timer's task", () -> ran.getCount() == 1);
      own.execute(() -> own.timer(() -> loop.schedule(ran::countDown, 1, MILLISECONDS)).set(1));
      Await.until("a timer's timer", () -> ran.getCount() == 0);
    }
  }

  @Test
  void anInternetAddressLeadsToShmAndTheOptionToAnotherEngine() {
    try (var rig = new ChannelRig(SHM)) {
      Channel server = succeed(rig.server.bind(RdmaAddress.of("localhost:0")));
      InetSocketAddress bound = (InetSocketAddress) server.localAddress();
      InetSocketAddress address = new InetSocketAddress(bound.getAddress(), bound.getPort());
      Probe client = rig.connect(address);
      assertEquals("shm", client.channel.engine());
      assertEquals(address, client.channel.remoteAddress());
      assertEquals(client.channel.localAddress(), rig.child().channel.remoteAddress());

      rig.client.option(RdmaChannelOption.ENGINE, " iWARP");
      assertEquals("iwarp", rig.connect(address).channel.engine());
      assertThrows(IllegalArgumentException.class, () -> new RdmaSocketChannel("tcp"));
    }
  }

  @Test
  void shmAsTheEngineNeverFallsBack() {
    try (var rig = new ChannelRig(TestEngine.parse("iwarp"))) {
      InetSocketAddress bound = (InetSocketAddress) rig.address();
      rig.client.option(RdmaChannelOption.ENGINE, "shm");
      Throwable refusal = rig.refusal(new InetSocketAddress(bound.getAddress(), bound.getPort()));
      assertInstanceOf(ConnectException.class, refusal);
      assertTrue(refusal.getMessage().contains("Only shm"), refusal.getMessage());
    }
  }

  @Test
  void aConnectedChannelStaysOnItsLoop() {
    try (var rig = new ChannelRig(SHM)) {
      Probe client = rig.connect();
      succeed(client.channel.deregister());
      rig.child().channel.writeAndFlush(Probe.bytes(0, 5));
      assertInstanceOf(
          IllegalStateException.class, done(rig.boss.register(client.channel)).cause());
      succeed(rig.clients.register(client.channel));
      client.awaitBytes(5);
    }
  }

  @Test
  void aLeakedBufferIsFound() {
    ByteBufAllocator.DEFAULT.directBuffer(1);
    assertEquals(1, LeakRecorder.takeLeaks().size());
  }
}

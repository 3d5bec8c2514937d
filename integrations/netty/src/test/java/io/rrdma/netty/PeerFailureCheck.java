package io.rrdma.netty;

import static io.rrdma.netty.ChannelRig.count;
import static io.rrdma.netty.ChannelRig.done;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelOption;
import io.rrdma.testing.Await;
import io.rrdma.testing.Program;
import io.rrdma.testing.TestEngine;
import io.rrdma.transport.Counter;
import io.rrdma.transport.Transport;
import io.rrdma.verbs.RdmaException;
import java.net.SocketException;
import java.nio.channels.ClosedChannelException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** Peers that die, and peers that only seem to. */
@ParameterizedClass
@MethodSource("io.rrdma.testing.TestEngine#all")
@ExtendWith(NoLeaks.class)
@SuppressWarnings("FutureReturnValueIgnored")
class PeerFailureCheck {
  @Parameter TestEngine engine;

  /** A client that connects, writes 1000 bytes, and then reads nothing. */
  static final class Victim {
    public static void main(String[] arguments) throws InterruptedException {
      var rig = new ChannelRig(TestEngine.parse(arguments[0]));
      rig.client.option(ChannelOption.AUTO_READ, false);
      var channel = rig.connect(RdmaAddress.of(arguments[1])).channel;
      ChannelRig.succeed(channel.writeAndFlush(Probe.bytes(0, 1000)));
      System.out.println("written");
      Thread.sleep(Await.PATIENCE.multipliedBy(2));
      System.exit(1);
    }
  }

  /** A client that exits as soon as it has closed. */
  static final class Hasty {
    static final int BYTES = 4_000_000;

    public static void main(String[] arguments) {
      var rig = new ChannelRig(TestEngine.parse(arguments[0]));
      var channel = rig.connect(RdmaAddress.of(arguments[1])).channel;
      ChannelFuture write = channel.writeAndFlush(Probe.bytes(0, BYTES));
      ChannelRig.succeed(channel.close());
      System.exit(write.isSuccess() ? 0 : 1);
    }
  }

  @Test
  void aPeerThatExitsRightAfterItsCloseLosesNothing() {
    try (var rig = new ChannelRig(engine);
        var hasty = start(rig, Hasty.class)) {
      rig.child().await("inactive after " + Hasty.BYTES);
      hasty.awaitSuccess();
    }
  }

  @Test
  void aKilledPeerIsAnExceptionAlsoWithUnreadBytesAndAPendingWrite() {
    try (var rig = new ChannelRig(engine)) {
      rig.server.childOption(ChannelOption.AUTO_READ, false);
      try (var victim = start(rig, Victim.class)) {
        Probe child = rig.child();
        victim.awaitOutput("written");
        ChannelFuture pending = child.channel.writeAndFlush(Probe.bytes(0, 8 << 20));
        done(rig.workers.submit(() -> {}));
        victim.kill();
        child.await("inactive");
        assertInstanceOf(SocketException.class, child.errors.getFirst());
        assertInstanceOf(SocketException.class, pending.cause());
      }
    }
  }

  @Test
  void aKilledPeerFiresChannelInactiveAndFailsEveryPendingWrite() {
    try (var rig = new ChannelRig(engine);
        var victim = start(rig, Victim.class)) {
      Probe child = rig.child();
      child.awaitBytes(1000);
      List<ChannelFuture> pending = new ArrayList<>();
      for (int i = 0; i < 8; i++) {
        pending.add(child.channel.writeAndFlush(Probe.bytes(0, 1 << 20)));
      }
      ChannelFuture unflushed = child.channel.write(Probe.bytes(0, 1));
      done(rig.workers.submit(() -> {}));
      assertTrue(pending.stream().noneMatch(ChannelFuture::isDone));

      victim.kill();
      child.await("inactive");
      assertEquals(
          List.of("java.net.SocketException: Connection reset after 1000", "inactive after 1000"),
          child.events);
      pending.forEach(write -> assertInstanceOf(SocketException.class, write.cause()));
      assertInstanceOf(ClosedChannelException.class, unflushed.cause());
      Await.until("the end", () -> count(rig.workers.next(), Counter.CONNECTIONS) == 0);
    }
  }

  @Test
  void aKilledPeerIsNoticedByAChannelThatNeitherReadsNorWrites() {
    try (var rig = new ChannelRig(engine);
        var victim = start(rig, Victim.class)) {
      Probe child = rig.child();
      child.awaitBytes(1000);
      child.channel.config().setAutoRead(false);
      victim.kill();
      child.await("inactive");
    }
  }

  @Test
  void aBlockedLoopOutlastsTheTransportsTimeOutsButNotTheChannels() {
    Duration brief = Duration.ofMillis(200);
    try (var rig = new ChannelRig(engine, 1, b -> b.heartbeatTimeout(brief).closeTimeout(brief))) {
      Probe patient = rig.connect();
      Probe child = rig.child();
      rig.client.option(RdmaChannelOption.SILENCE_TIMEOUT, brief.multipliedBy(5));
      Probe impatient = rig.connect();
      CompletableFuture<Void> unblock = ChannelRig.block(rig.workers);
      try {
        patient.channel.writeAndFlush(Probe.bytes(0, 1 << 20));
        patient.channel.close();
        impatient.await("inactive");
      } finally {
        unblock.complete(null);
      }
      assertEquals("Connection timed out", impatient.errors.getFirst().getMessage());
      child.await("inactive");
      assertEquals(List.of("inactive after " + (1 << 20)), child.events);
    }
  }

  @Test
  void aPeerThatIgnoresTheWindowIsCutOff() {
    try (var rig = new ChannelRig(engine);
        var transport = Transport.builder().build()) {
      rig.server.childOption(ChannelOption.AUTO_READ, false);
      byte[] greeting = {'R', 'R', 'D', 'N', 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0};
      RdmaException cause = ForeignPeer.send(transport, rig, greeting, new byte[5 << 20]);
      assertTrue(cause.getMessage().contains("more than its window"), cause.getMessage());
      rig.child().await("inactive");
    }
  }

  private Program start(ChannelRig rig, Class<?> main) {
    return new Program(
        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
        "--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED",
        "--enable-native-access=ALL-UNNAMED",
        "-XX:TieredStopAtLevel=1",
        "-XX:+UseSerialGC",
        "-cp",
        System.getProperty("java.class.path"),
        main.getName(),
        engine.toString(),
        rig.addressText());
  }
}

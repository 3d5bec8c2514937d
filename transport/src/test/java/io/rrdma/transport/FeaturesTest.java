package io.rrdma.transport;

import static io.rrdma.transport.Probe.bytes;
import static io.rrdma.transport.RawPeer.frame;
import static io.rrdma.transport.RawPeer.send;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.rrdma.testing.Await;
import io.rrdma.testing.TestEngine;
import io.rrdma.transport.frame.Frames;
import io.rrdma.transport.frame.Hello;
import io.rrdma.transport.frame.SendHeader;
import io.rrdma.verbs.RdmaException.Reason;
import java.lang.management.ManagementFactory;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Peers that lack pools and growing windows, and peers that misuse them. */
@Tag("host")
class FeaturesTest extends RigTest {
  private final Transport server = rig.transport(b -> b.window(4).bufferBytes(1024));
  private final Probe victim = new Probe();

  FeaturesTest() {
    super(new Setup(TestEngine.parse("shm"), Threading.SHARED));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void onlyAPeerThatHasTheFeatureGetsAGrownWindow(boolean has) {
    try (RawPeer peer = connect("iwarp", has ? Hello.GROWING_WINDOW : 0)) {
      for (int i = 0; i < 40; i++) {
        peer.post(send(0, frame(Frames.MESSAGE, 1, 800, new int[200])));
        victim.receive();
      }
      assertEquals(has, server.count(Counter.WINDOW_BYTES) > 0);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void onlyAPeerThatHasTheFeatureGetsAPool(boolean has) {
    try (RawPeer peer = connect("shm", has ? Hello.POOLS : 0)) {
      peer.post(send(0));
      assertEquals(OfferResult.ACCEPTED, victim.call(c -> Probe.offer(c, 1, bytes(20_000))));
      assertEquals(has, server.count(Counter.SHARED_BYTES) > 0);
    }
  }

  @ParameterizedTest
  @CsvSource({"false,was not agreed on", "true,not in its pool"})
  void aMessageInAPoolThatIsNotThereEndsTheConnection(boolean has, String words) {
    try (RawPeer peer = connect("shm", has ? Hello.POOLS : 0)) {
      peer.post(send(0, frame(Frames.POOL, 0, 4, -1), frame(Frames.POOLED, 1, 16, 256, 8, 0, 0)));
      victim.assertFailed(Reason.PROTOCOL_VIOLATION, words);
    }
  }

  @Test
  void aLoopSleepsWhileItLacksTheCreditsToUseUpAPeersWideReceives() {
    try (RawPeer peer = connect("iwarp", Hello.GROWING_WINDOW)) {
      peer.post(send(SendHeader.ofWide(1000)));
      Thread loop = victim.call(_ -> Thread.currentThread());
      Await.until("it gives them up", () -> server.dump().contains("credits=63/1000"));
      peer.post(send(0));
      Await.until("it has run out", () -> server.dump().contains("credits=1/1000"));
      Await.until(
          "its thread rests",
          () -> {
            long before = ManagementFactory.getThreadMXBean().getThreadCpuTime(loop.threadId());
            LockSupport.parkNanos(100_000_000);
            return before == ManagementFactory.getThreadMXBean().getThreadCpuTime(loop.threadId());
          });
    }
  }

  private RawPeer connect(String scheme, int features) {
    Hello hello = new Hello(1, features, 64, 1024, 3_600_000, 1 << 20, 4 << 20, 1, Hello.ANY);
    Listener listener = server.listen(TestEngine.parse(scheme).newAddress(), victim);
    return new RawPeer(listener.address(), hello.encode());
  }
}

package io.rrdma.transport;

import static io.rrdma.transport.Probe.bytes;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Await;
import io.rrdma.testing.FaultyEngine;
import io.rrdma.testing.TestEngine;
import java.time.Duration;
import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The work that an adapter is given. A software engine is made to look like one. */
@ParameterizedClass(name = "{0}")
@MethodSource("devices")
class SignallingTest extends RigTest {
  private final TestEngine engine;

  SignallingTest(TestEngine engine) {
    super(new Setup(engine, Threading.SHARED));
    this.engine = engine;
  }

  static List<TestEngine> devices() {
    return TestEngine.all().stream().filter(engine -> !engine.adapterTestMode()).toList();
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 64 << 20})
  void aStreamOfFullBuffersHasAtMostOneCompletionInSixteenSends(int windowBytes) {
    Gush sender = new Gush(8000);
    Gush receiver = new Gush(8000);
    Transport senderSide = transport(b -> b.maxWindowBytes(windowBytes));
    rig.connect(senderSide, sender, transport(b -> b.maxWindowBytes(windowBytes)), receiver);
    sender.start();
    receiver.awaitReceived(200);
    Await.until("it has a pool", () -> senderSide.count(Counter.SEND_BUFFERS) >= 16);
    long[] before = sender.call(_ -> sendsAndCompletions(senderSide));
    Await.until("it has sent", () -> senderSide.count(Counter.SENDS) > before[0] + 1000);
    long[] after = sender.call(_ -> sendsAndCompletions(senderSide));
    sender.drainTo(receiver);
    long sends = after[0] - before[0];
    long completions = after[1] - before[1];
    if (System.getProperty("rrdma.test.device", "").startsWith("siw")) {
      // There only a send's own completion frees its buffer. A window of them may yet be to come.
      Await.until(
          "each send has completed",
          () -> senderSide.count(Counter.SEND_COMPLETIONS) - before[1] >= sends);
    } else {
      assertTrue(completions > 0 && 16 * completions <= sends, completions + " in " + sends);
    }
  }

  @Test
  void aSmallRoundTripIsOnePostAndOneReceiveCompletionEachWay() {
    Rig.Pair pair = rig.connect(transport(b -> b), new Probe(), transport(b -> b), new Mirror());
    bounce(pair, 64, 100);
    List<Counter> counters =
        List.of(Counter.POSTS, Counter.RECEIVE_COMPLETIONS, Counter.REGISTRATIONS);
    long[][] before = {
      settled(pair.client(), pair.clientSide(), counters),
      settled(pair.server(), pair.serverSide(), counters)
    };
    bounce(pair, 64, 100);
    for (long[] counts : before) {
      counts[0] += 100;
      counts[1] += 100;
    }
    assertArrayEquals(before[0], settled(pair.client(), pair.clientSide(), counters));
    assertArrayEquals(before[1], settled(pair.server(), pair.serverSide(), counters));
  }

  @Test
  void aHeartbeatBringsBackTheBuffersOfSendsThatAskedForNoCompletion() {
    // The peer's time-out sets how often this end speaks.
    Transport client = transport(b -> b);
    Duration timeout = Await.PATIENCE.dividedBy(10);
    Rig.Pair pair =
        rig.connect(client, new Probe(), transport(b -> b.heartbeatTimeout(timeout)), new Probe());
    for (int i = 0; i < 3; i++) {
      pair.client().send(1, bytes(50_000));
      assertArrayEquals(bytes(50_000), pair.server().receive().bytes());
    }
    Await.until("all are back", () -> client.count(Counter.SEND_BUFFERS_IN_USE) == 0);
    assertEquals(1, client.count(Counter.CONNECTIONS));
  }

  private Transport transport(UnaryOperator<TransportBuilder> settings) {
    if (engine.scheme().equals("rdma")) {
      return rig.transport(settings);
    }
    FaultyEngine adapter = new FaultyEngine(engine.scheme()).asAdapter(false);
    adapter.lockableBytes = 1 << 30;
    return rig.transport(b -> settings.apply(b).engines(() -> List.of(adapter)));
  }

  private static void bounce(Rig.Pair pair, int length, int times) {
    for (int i = 0; i < times; i++) {
      pair.client().send(1, bytes(length));
      assertArrayEquals(bytes(length), pair.client().receive().bytes());
    }
  }

  private static long[] sendsAndCompletions(Transport side) {
    return new long[] {side.count(Counter.SENDS), side.count(Counter.SEND_COMPLETIONS)};
  }

  private static long[] settled(Probe end, Transport side, List<Counter> counters) {
    return end.call(_ -> counters.stream().mapToLong(side::count).toArray());
  }
}

package io.rrdma.reactor;

import static io.rrdma.reactor.ReconnectTest.patient;
import static io.rrdma.reactor.Rig.assertWorks;
import static io.rrdma.reactor.Rig.awaitCount;
import static io.rrdma.reactor.Rig.basics;
import static io.rrdma.testing.Await.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Await;
import io.rrdma.transport.Counter;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Races of cancel, deadline, reply and close: at least 100,000 over all the setups. */
@ParameterizedClass
@MethodSource("io.rrdma.reactor.Setup#all")
class RaceCheck extends RigTest {
  private static final int BATCH = 50;
  private static final int RACES = Math.ceilDiv(100_000, Setup.all().size() * BATCH) * BATCH;
  private static final int ITEMS = 3;
  private static final Route<byte[], byte[]> ONE = Route.of("one", Codec.bytes(), Codec.bytes());
  private static final Route<byte[], byte[]> MANY = Route.of("many", Codec.bytes(), Codec.bytes());
  private static final Route<byte[], byte[]> BOTH = Route.of("both", Codec.bytes(), Codec.bytes());

  private record Race(int id, int replies, boolean cancelled, Recorder<byte[]> recorder) {}

  private final AtomicIntegerArray started = new AtomicIntegerArray(RACES);
  private final AtomicIntegerArray finished = new AtomicIntegerArray(RACES);
  private final long seed = Long.getLong("rrdma.test.seed", 1) + rig.setup.toString().hashCode();
  private final Random random = new Random(seed);

  RaceCheck(Setup setup) {
    super(setup);
  }

  @Test
  @Timeout(180)
  void everyCallEndsExactlyOnceAndLeavesNothing() {
    AtomicReference<Peer> served = new AtomicReference<>();
    RdmaServer server =
        rig.serve(
            basics()
                .onPeer(served::set)
                .onRequest(ONE, message -> answer(message, Flux.just(message)).single())
                .onStream(MANY, message -> answer(message, Flux.range(0, ITEMS).map(_ -> message)))
                .onDuplex(
                    BOTH,
                    messages ->
                        messages.switchOnFirst(
                            (first, all) -> first.hasValue() ? answer(first.get(), all) : all)));
    RdmaClient client = rig.connect(patient(), server);
    List<Race> races = new ArrayList<>();

    while (races.size() < RACES) {
      Peer peer = client.connect().block(PATIENCE);
      int disconnectAt = random.nextInt(3 * BATCH);
      for (int i = 0; i < BATCH; i++) {
        races.add(start(client, races.size()));
        if (i == disconnectAt) {
          (random.nextBoolean() || served.get() == null ? peer : served.get()).disconnect();
        }
      }
      for (Race race : races.subList(races.size() - BATCH, races.size())) {
        if (!race.cancelled()) {
          assertDoesNotThrow(
              race.recorder()::awaitEnd,
              () ->
                  "race %d of seed %d hangs in %s%s"
                      .formatted(race.id(), seed, client.dump(), server.dump()));
        }
      }
    }

    Await.until(
        "the client works", () -> Recorder.of(client.request(Rig.ECHO, ""), 1).awaitEnd() == null);
    for (RdmaEndpoint end : List.of(client, server)) {
      awaitCount(end, CallCounter.PEERS, 1);
      awaitCount(end, CallCounter.OPEN_CALLS, 0);
      awaitCount(end, CallCounter.BUFFERED_BYTES, 0);
      Await.until(
          "buffers are back", () -> end.transport().count(Counter.SEND_BUFFERS_IN_USE) == 0);
      Await.until(
          "no message is half in", () -> end.transport().count(Counter.REASSEMBLY_BYTES) == 0);
    }
    // Many windows' worth, which a lost credit would stall.
    assertEquals(1 << 20, client.request(Rig.MIRROR, new byte[1 << 20]).block(PATIENCE).length);
    assertWorks(client);
    Map<String, Integer> outcomes = new TreeMap<>();
    races.forEach(race -> outcomes.merge(check(race), 1, Integer::sum));
    assertTrue(
        outcomes.keySet().containsAll(Set.of("completed", "cancelled", "TIMED_OUT")),
        outcomes.toString());
    assertTrue(
        outcomes.containsKey("CLOSED") || outcomes.containsKey("CONNECTION_LOST"),
        outcomes.toString());
    assertTrue(
        Set.of("completed", "cancelled", "TIMED_OUT", "CLOSED", "CONNECTION_LOST")
            .containsAll(outcomes.keySet()),
        outcomes.toString());
  }

  private Race start(RdmaClient client, int id) {
    int large = rig.setup.tight() ? 1500 : 40_000;
    byte[] message = new byte[random.nextInt(12) == 0 ? large : 8];
    ByteBuffer.wrap(message).putInt(id).put((byte) random.nextInt(3));
    Caller caller =
        random.nextInt(3) == 0
            ? client.withTimeout(Duration.ofNanos(1L << random.nextInt(12, 24)))
            : client;
    int kind = random.nextInt(3);
    Flux<byte[]> call =
        switch (kind) {
          case 0 -> caller.request(ONE, message).flux();
          case 1 -> caller.stream(MANY, message);
          default -> caller.duplex(BOTH, Flux.range(0, ITEMS).map(_ -> message));
        };
    Recorder<byte[]> recorder = Recorder.of(call, ITEMS);
    int cancel = random.nextInt(6);
    if (cancel == 0) {
      recorder.cancel();
    } else if (cancel == 1) {
      Schedulers.parallel().schedule(recorder::cancel, random.nextInt(500), TimeUnit.MICROSECONDS);
    }
    return new Race(id, kind == 0 ? 1 : ITEMS, cancel <= 1, recorder);
  }

  private Flux<byte[]> answer(byte[] message, Flux<byte[]> replies) {
    int id = ByteBuffer.wrap(message).getInt();
    Flux<byte[]> timed =
        switch (message[Integer.BYTES]) {
          case 0 -> replies;
          case 1 -> replies.publishOn(Schedulers.parallel());
          default -> Mono.delay(Duration.ofNanos(id % 500 * 1000L)).thenMany(replies);
        };
    return timed
        .doFirst(() -> started.incrementAndGet(id))
        .doFinally(_ -> finished.incrementAndGet(id));
  }

  private String check(Race race) {
    String name = "race " + race.id() + " of seed " + seed;
    Recorder<byte[]> recorder = race.recorder();
    int runs = started.get(race.id());
    Await.until(name + " ends its handler", () -> finished.get(race.id()) == runs);
    assertTrue(runs <= 1 && recorder.ends.get() <= 1, name);
    recorder.values.forEach(
        reply -> assertEquals(race.id(), ByteBuffer.wrap(reply).getInt(), name));
    if (recorder.ends.get() == 0) {
      assertTrue(race.cancelled(), name);
      return "cancelled";
    }
    if (recorder.error == null) {
      assertEquals(race.replies(), recorder.values.size(), name);
      return "completed";
    }
    CallException error = assertInstanceOf(CallException.class, recorder.error, name);
    assertFalse(runs == 1 && !error.mayHaveRun(), name);
    return error.reason().name();
  }
}

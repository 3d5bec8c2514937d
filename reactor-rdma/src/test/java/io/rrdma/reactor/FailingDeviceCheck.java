package io.rrdma.reactor;

import static io.rrdma.reactor.Rig.awaitCount;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.FaultyEngine;
import io.rrdma.transport.Access;
import io.rrdma.transport.Internals;
import io.rrdma.transport.Region;
import io.rrdma.transport.RemoteRegion;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Connects, makes each kind of call, reads and drains, with the nth post, completion, registration
 * or allocation failing, for every n.
 */
class FailingDeviceCheck {
  private static final byte[] BLOCK = CallsTest.random(1500);
  private static final Route<byte[], byte[]> ONE = Route.of("one", Codec.bytes(), Codec.bytes());
  private static final Route<Long, Long> BOTH = Route.of("both", Codec.int64(), Codec.int64());
  private static final Route<RemoteRegion, Void> TAKE = Route.of("take", Codec.remoteRegion());

  private final List<Recorder<?>> recorders = new ArrayList<>();
  private FaultyEngine engine;

  @ParameterizedTest
  @EnumSource
  @Timeout(180)
  void everyCallEndsOnceAndNothingIsLeft(FaultyEngine.Kind kind) {
    int nth = 0;
    do {
      engine = new FaultyEngine("shm", kind, ++nth);
      recorders.clear();
      try (Rig rig = new Rig(Setup.plain().tightened())) {
        run(rig);
      } catch (AssertionError e) {
        throw new AssertionError(kind + " " + nth + ": " + e.getMessage(), e);
      }
      recorders.forEach(recorder -> assertEquals(1, recorder.ends.get()));
      assertEquals(Set.of(), engine.open);
    } while (engine.hasStruck());
    assertTrue(nth > 4, "the scenario made only " + nth + " such calls");
  }

  private void run(Rig rig) {
    rig.serverSide(builder -> Internals.use(engine, builder));
    rig.clientSide(builder -> Internals.use(engine, builder));
    Region source = rig.clientSide().allocate(BLOCK.length);
    Region target = rig.serverSide().allocate(BLOCK.length);
    source.memory().copyFrom(MemorySegment.ofArray(BLOCK));
    AtomicInteger runs = new AtomicInteger();
    RdmaServer server =
        rig.serve(
            Rig.basics()
                .onRequest(ONE, bytes -> Mono.just(bytes).doOnNext(_ -> runs.incrementAndGet()))
                .onDuplex(BOTH, numbers -> numbers)
                .onRequest(
                    TAKE, (remote, call) -> call.peer().read(remote, 0, target, 0, BLOCK.length)));
    RdmaClient client = rig.connect(RdmaClient.builder().minBackoff(Duration.ofMillis(1)), server);

    CallException error =
        expect(client.request(ONE, BLOCK), all -> assertArrayEquals(BLOCK, all.getFirst()));
    List<Long> numbers = List.of(0L, 1L, 2L);
    expect(client.stream(Rig.COUNT, 3L), all -> assertEquals(numbers, all));
    expect(client.duplex(BOTH, Flux.fromIterable(numbers)), all -> assertEquals(numbers, all));
    expect(
        client
            .connect()
            .flatMap(
                peer ->
                    Mono.usingWhen(
                        peer.grant(source, 0, BLOCK.length, Access.READ),
                        granted -> peer.send(TAKE, granted.remote()),
                        PeerGrant::revoke)),
        _ -> assertArrayEquals(BLOCK, target.memory().toArray(JAVA_BYTE)));
    expect(client.drain(), _ -> {});

    awaitCount(server, CallCounter.PEERS, 0);
    int mostRuns = error == null || error.mayHaveRun() ? 1 : 0;
    assertTrue(runs.get() <= mostRuns, "the request ran " + runs + " times");
    source.close();
    target.close();
  }

  /** Returns the call's error, which only the fault can excuse. */
  private <T> CallException expect(Publisher<T> call, Consumer<List<T>> check) {
    Recorder<T> recorder = Recorder.of(call, Long.MAX_VALUE);
    recorders.add(recorder);
    Throwable error = recorder.awaitEnd();
    if (error == null) {
      check.accept(List.copyOf(recorder.values));
      return null;
    }
    assertTrue(engine.hasStruck(), error::toString);
    return assertInstanceOf(CallException.class, error);
  }
}

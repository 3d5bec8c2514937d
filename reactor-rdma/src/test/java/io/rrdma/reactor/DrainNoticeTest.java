package io.rrdma.reactor;

import static io.rrdma.reactor.RawPeer.SETUP;
import static io.rrdma.reactor.RawPeer.frame;
import static io.rrdma.reactor.RawPeer.id;
import static io.rrdma.reactor.RawPeer.int64;
import static io.rrdma.reactor.Rig.COUNT;
import static io.rrdma.reactor.Rig.assertFails;
import static io.rrdma.reactor.Rig.assertWorks;
import static io.rrdma.reactor.Rig.awaitCount;
import static io.rrdma.reactor.Rig.basics;
import static io.rrdma.testing.Await.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import io.rrdma.reactor.session.Probe;
import io.rrdma.testing.Await;
import io.rrdma.verbs.RdmaException.Reason;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

class DrainNoticeTest extends RigTest {
  private static final Route<String, String> WATCH = Route.of("watch", Codec.utf8(), Codec.utf8());
  private static final Duration FOR_EVER = Duration.ofHours(1);

  private final AtomicInteger disposed = new AtomicInteger();

  DrainNoticeTest() {
    super(Setup.plain().tightened());
  }

  @Test
  void endlessStreamsEndCleanlyAndTheirRepeatsReachTheNextServer() {
    RdmaServer leaving = rig.serve(watching("old"));
    RdmaServer staying = rig.serve(watching("new"));
    RdmaClient client =
        rig.connect(RdmaClient.builder(), leaving.address() + "," + staying.address());
    List<Recorder<String>> watches =
        IntStream.range(0, 200)
            .mapToObj(_ -> Recorder.of(client.stream(WATCH, "").repeat(), Long.MAX_VALUE))
            .toList();
    awaitCount(leaving, CallCounter.OPEN_CALLS, 200);

    leaving.drain().block(PATIENCE);
    assertEquals(200, disposed.get());
    for (Recorder<String> watch : watches) {
      watch.awaitValues(2);
      assertEquals(List.of("old", "new"), List.copyOf(watch.values));
    }
    assertEquals(0, client.count(CallCounter.CALLS_FAILED));
    watches.forEach(Recorder::cancel);
  }

  @Test
  void aFiniteStreamRunsToItsEndOrFailsAndNeverLooksCompleteEarly() {
    RdmaServer patient = rig.serve(watching(""));
    Recorder<Long> whole = Recorder.of(rig.connect(patient).stream(COUNT, 50L), 1);
    whole.awaitValues(1);
    Recorder<Void> drained = Recorder.of(patient.drain(), 1);
    Await.until("it drains", () -> patient.dump().contains("draining"));
    whole.request(49);
    assertNull(whole.awaitEnd());
    assertEquals(50, whole.values.size());
    assertNull(drained.awaitEnd());

    RdmaServer hasty = rig.serve(basics().drainTimeout(Duration.ofMillis(20)));
    Recorder<Long> cut = Recorder.of(rig.connect(hasty).stream(COUNT, 50L), 1);
    cut.awaitValues(1);
    hasty.drain().block(PATIENCE);
    assertFails(Reason.CONNECTION_LOST, true, "", Mono.error(cut.awaitEnd()));
  }

  @Test
  void aCallThatCrossesTheNoticeHearsOfItAtOnce() {
    RdmaServer server = rig.serve(watching(""));
    RawPeer client = new RawPeer();
    rig.clientSide().connect(server.address().toString(), client);
    client.send(0, SETUP).take();
    Recorder<Void> drained = Recorder.of(server.drain(), 1);
    assertEquals(frame(0, "0b"), client.take());

    client.send(1, "02" + id(WATCH) + int64(0));
    assertEquals(frame(1, "06"), client.take());
    client.send(0, "0c");
    assertNull(drained.awaitEnd());
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aClientsHandlerHearsOfEitherEndsDrain(boolean ofTheClient) {
    RdmaServer server = rig.serve(watching(""));
    RdmaClient client =
        rig.connect(RdmaClient.builder().routes(watch("client")).drainTimeout(FOR_EVER), server);
    assertWorks(client);
    Recorder<String> watch = Recorder.of(Probe.session(server).peer().stream(WATCH, ""), 9);
    watch.awaitValues(1);

    (ofTheClient ? client : server).drain().block(PATIENCE);
    assertNull(watch.awaitEnd());
  }

  @Test
  void aCloseIsNoDrain() {
    RdmaServer server = rig.serve(watching(""));
    Recorder<String> watch = Recorder.of(rig.connect(server).stream(WATCH, ""), 9);
    watch.awaitValues(1);
    server.close();
    assertFails(Reason.CONNECTION_LOST, true, "", Mono.error(watch.awaitEnd()));
  }

  private ServerBuilder watching(String name) {
    return basics().drainTimeout(FOR_EVER).routes(watch(name));
  }

  private Routes watch(String name) {
    return new Routes()
        .onStream(
            WATCH,
            (_, call) ->
                Flux.<String>create(sink -> sink.next(name).onDispose(disposed::incrementAndGet))
                    .takeUntilOther(call.onDrain()));
  }
}

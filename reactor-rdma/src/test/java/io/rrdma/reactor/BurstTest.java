package io.rrdma.reactor;

import static io.rrdma.reactor.Rig.COUNT;
import static io.rrdma.reactor.Rig.MIRROR;
import static io.rrdma.reactor.Rig.NEVER;
import static io.rrdma.reactor.Rig.assertFails;
import static io.rrdma.reactor.Rig.assertWorks;
import static io.rrdma.reactor.Rig.awaitCount;
import static io.rrdma.reactor.Rig.basics;
import static io.rrdma.testing.Await.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import io.rrdma.reactor.session.Probe;
import io.rrdma.testing.Await;
import io.rrdma.transport.Counter;
import io.rrdma.verbs.RdmaException.Reason;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Calls beyond the peer's limit of open calls. */
class BurstTest extends RigTest {
  private static final Route<String, String> NOTE = Route.of("note", Codec.utf8(), Codec.utf8());

  private final List<String> ran = new CopyOnWriteArrayList<>();

  BurstTest() {
    super(Setup.plain());
  }

  @Test
  void callsOfEveryKindWaitAndStartInOrder() {
    Route<String, Long> size = Route.of("size", Codec.utf8(), Codec.int64());
    RdmaServer server = rig.serve(onePlace().onUpload(size, Flux::count));
    RdmaClient client = rig.connect(server);
    Recorder<String> holder = hold(client, server);
    byte[] large = CallsTest.random(200_000);
    Recorder<byte[]> mirrored = Recorder.of(client.request(MIRROR, large), 1);
    Recorder<Long> stream = Recorder.of(client.stream(COUNT, 3L), 9);
    Recorder<Long> upload = Recorder.of(client.upload(size, Flux.just("a", "b")), 1);
    List<Recorder<String>> calls = notes(client, 300);
    awaitWaiting(client, 303);

    holder.cancel();
    assertAllRanInOrder(calls);
    assertArrayEquals(large, mirrored.values.peek());
    assertEquals(List.of(0L, 1L, 2L), List.copyOf(stream.values));
    assertEquals(2, upload.values.peek());
    assertEquals(0, server.count(CallCounter.CALLS_REFUSED));
  }

  @Test
  void aWaitingCallThatIsCancelledOrExpiresDoesNotRun() {
    RdmaServer server = rig.serve(onePlace());
    RdmaClient client = rig.connect(server);
    Recorder<String> holder = hold(client, server);
    Recorder<String> cancelled = Recorder.of(client.request(NOTE, "cancelled"), 1);
    awaitWaiting(client, 1);

    cancelled.cancel();
    Mono<String> late = client.withTimeout(Duration.ofMillis(5)).request(NOTE, "late");
    assertFails(Reason.TIMED_OUT, false, "maxOpenCallsPerPeer (1)", late);
    awaitCount(client, CallCounter.BUFFERED_BYTES, 0);
    holder.cancel();
    assertWorks(client);
    assertEquals(List.of(), ran);
  }

  @Test
  void behindCallsThatNeverEndOnlyACallWithADeadlineGoesOnWaiting() {
    RdmaServer server = rig.serve(onePlace());
    RdmaClient client = rig.connect(RdmaClient.builder().queueWait(Duration.ofMillis(10)), server);
    Recorder<String> holder = hold(client, server);
    List<Recorder<String>> timed = notes(client.withTimeout(Duration.ofHours(1)), 2);

    for (int round = 0; round < 2; round++) {
      assertFails(Reason.LIMIT_REACHED, false, "within queueWait", client.request(NOTE, "no"));
    }
    holder.cancel();
    assertAllRanInOrder(timed);
  }

  @Test
  void theBytesThatWaitAreBoundedAndACodecRunsOnce() {
    AtomicInteger encoded = new AtomicInteger();
    Codec<Integer> padded =
        Codec.of(
            length -> {
              encoded.incrementAndGet();
              return new byte[length];
            },
            bytes -> bytes.length);
    Route<Integer, Void> put = Route.of("put", padded);
    RdmaServer server = rig.serve(onePlace().onSend(put, length -> ran.add("" + length)));
    RdmaClient client = rig.connect(RdmaClient.builder().maxBufferedBytesPerPeer(64 << 10), server);
    Recorder<String> holder = hold(client, server);

    assertFails(Reason.CODEC_FAILED, false, "NegativeArraySize", client.send(put, -1));
    Recorder.of(client.send(put, 40_000), 1);
    Recorder<Void> second = Recorder.of(client.send(put, 40_001), 1);
    assertFails(Reason.LIMIT_REACHED, false, "maxBufferedBytesPerPeer (", client.send(put, 1));
    holder.cancel();
    assertNull(second.awaitEnd());
    assertEquals(List.of("40000", "40001"), ran);
    assertEquals(4, encoded.get());
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void waitingCallsGoToTheNextServerInOrder(boolean drained) {
    RdmaServer leaving = rig.serve(onePlace());
    RdmaServer staying = rig.serve(onePlace());
    RdmaClient client =
        rig.connect(
            RdmaClient.builder().reconnectWait(PATIENCE),
            leaving.address() + "," + staying.address());
    Recorder<String> holder = hold(client, leaving);
    List<Recorder<String>> calls = notes(client, 50);
    awaitWaiting(client, 50);

    if (drained) {
      Recorder.of(leaving.drain(), 1);
    } else {
      leaving.close();
    }
    assertAllRanInOrder(calls);
    assertEquals(50, staying.count(CallCounter.CALLS_SERVED));
    holder.cancel();
    leaving.onClose().block(PATIENCE);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aDrainFinishesTheCallsThatWaitForThatPeerAlone(boolean ofTheClient) {
    RdmaServer server = rig.serve(onePlace());
    RdmaClient client = rig.connect(server);
    Recorder<String> holder = hold(client, server);
    List<Recorder<String>> calls = notes(client.connect().block(PATIENCE), 50);
    awaitWaiting(client, 50);

    Recorder<Void> drained = Recorder.of((ofTheClient ? client : server).drain(), 1);
    Await.until("it drains", () -> client.dump().contains("draining"));
    holder.cancel();
    assertAllRanInOrder(calls);
    assertNull(drained.awaitEnd());
  }

  @Test
  void aClientThatDrainsKeepsItsWaitingCallsWhenTheServerDrainsToo() {
    RdmaServer server = rig.serve(onePlace());
    RdmaClient client = rig.connect(server);
    Recorder<String> holder = hold(client, server);
    List<Recorder<String>> calls = notes(client, 50);
    awaitWaiting(client, 50);

    Recorder.of(client.drain(), 1);
    Await.until("it drains", () -> client.dump().contains("draining"));
    long heard = client.transport().count(Counter.MESSAGES_RECEIVED);
    Recorder.of(server.drain(), 1);
    Await.until("it hears", () -> client.transport().count(Counter.MESSAGES_RECEIVED) > heard);
    holder.cancel();
    assertAllRanInOrder(calls);
  }

  @Test
  void aServersCallsWaitTooAndFailUnsentWhenItsClientGoes() {
    RdmaServer server = rig.serve(basics());
    Routes routes = new Routes().onRequest(NEVER, _ -> Mono.never()).onRequest(NOTE, this::note);
    RdmaClient client =
        rig.connect(RdmaClient.builder().routes(routes).maxOpenCallsPerPeer(1), server);
    assertWorks(client);
    Peer peer = Probe.session(server).peer();
    assertAllRanInOrder(notes(peer, 50));

    hold(peer, client);
    Recorder<String> stranded = Recorder.of(peer.request(NOTE, "stranded"), 1);
    awaitWaiting(server, 1);
    client.close();
    assertFails(Reason.CONNECTION_LOST, false, "", Mono.error(stranded.awaitEnd()));
  }

  private ServerBuilder onePlace() {
    return basics().maxOpenCallsPerPeer(1).onRequest(NOTE, this::note);
  }

  private Mono<String> note(String text) {
    ran.add(text);
    return Mono.just(text);
  }

  private void assertAllRanInOrder(List<Recorder<String>> calls) {
    calls.forEach(call -> assertNull(call.awaitEnd()));
    assertEquals(IntStream.range(0, calls.size()).mapToObj(String::valueOf).toList(), ran);
  }

  private static Recorder<String> hold(Caller caller, RdmaEndpoint serving) {
    Recorder<String> holder = Recorder.of(caller.request(NEVER, ""), 1);
    awaitCount(serving, CallCounter.OPEN_CALLS, 1);
    return holder;
  }

  private static List<Recorder<String>> notes(Caller caller, int count) {
    return IntStream.range(0, count)
        .mapToObj(i -> Recorder.of(caller.request(NOTE, "" + i), 1))
        .toList();
  }

  private static void awaitWaiting(RdmaEndpoint endpoint, int count) {
    Await.until(
        count + " calls wait",
        () -> endpoint.dump().contains(" " + count + " waiting for a place"));
  }
}

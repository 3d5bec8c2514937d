package io.rrdma.reactor;

import static io.rrdma.reactor.Rig.ECHO;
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
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Await;
import io.rrdma.transport.Threading;
import io.rrdma.transport.Transport;
import io.rrdma.verbs.RdmaException.Reason;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;

class LimitsTest extends RigTest {
  private static final Route<String, byte[]> BLOB = Route.of("blob", Codec.utf8(), Codec.bytes());
  private static final int LIMIT = 256 << 10;

  LimitsTest() {
    super(Setup.plain());
  }

  @Test
  void theAdmissionHookDecidesByAddressAndCredentials() {
    Route<String, String> who = Route.of("who", Codec.utf8(), Codec.utf8());
    String token = "t".repeat(16_000);
    RdmaServer server =
        rig.serve(
            basics()
                .admit(
                    (address, credentials) ->
                        address.scheme().equals(rig.setup.engine().scheme())
                            && credentials.charAt(0) == 't')
                .onRequest(who, (_, call) -> Mono.just(call.peer().credentials())));

    RdmaClient welcome =
        rig.connect(RdmaClient.builder().clearTextCredentials(true).credentials(token), server);
    assertEquals(token, welcome.request(who, "").block(PATIENCE));
    for (String wrong : List.of("wrong", "")) {
      RdmaClient client =
          rig.connect(
              RdmaClient.builder()
                  .clearTextCredentials(true)
                  .credentials(wrong)
                  .connectWait(PATIENCE),
              server);
      assertFails(Reason.REJECTED, false, "credentials", client.request(ECHO, ""));
    }
    assertEquals(2, server.count(CallCounter.PEERS_REFUSED));
    assertEquals(1, server.count(CallCounter.CALLS_SERVED));
  }

  @Test
  void aConnectionPastALimitIsToldWhichAndGetsInLater() {
    for (String limit : List.of("maxConnections", "maxConnectionsPerHost")) {
      RdmaServer server =
          rig.serve(
              limit.endsWith("Host")
                  ? basics().maxConnectionsPerHost(1)
                  : basics().maxConnections(1));
      RdmaClient first = rig.connect(server);
      RdmaClient second = rig.connect(server);
      assertWorks(first);

      assertFails(
          Reason.LIMIT_REACHED, false, "rrdma.server." + limit + " (1)", second.request(ECHO, ""));
      assertWorks(first);
      first.close();
      awaitCount(server, CallCounter.PEERS, 0);
      assertWorks(second);
    }
  }

  @Test
  void aCallPastALimitIsToldWhichWhileOthersGoOn() {
    RdmaServer server = rig.serve(basics().maxOpenCallsPerPeer(2).maxOpenCalls(3));
    RdmaClient greedy = rig.connect(RdmaClient.builder().queueWait(Duration.ZERO), server);
    RdmaClient other = rig.connect(server);
    Recorder<String> held = Recorder.of(greedy.request(NEVER, ""), 1);
    Recorder.of(greedy.request(NEVER, ""), 1);

    assertFails(Reason.LIMIT_REACHED, false, "maxOpenCallsPerPeer (2)", greedy.request(ECHO, ""));
    assertWorks(other);
    Recorder.of(other.request(NEVER, ""), 1);
    awaitCount(server, CallCounter.OPEN_CALLS, 3);
    assertFails(
        Reason.LIMIT_REACHED, false, "rrdma.server.maxOpenCalls (3)", other.request(ECHO, ""));
    held.cancel();
    awaitCount(server, CallCounter.OPEN_CALLS, 2);
    assertWorks(greedy);
  }

  @Test
  void theRequestsThatSlowHandlersHoldAreBoundedForEachPeerAndInTotal() {
    RdmaServer server =
        rig.serve(basics().maxBufferedBytesPerPeer(LIMIT).maxBufferedBytes(2 * LIMIT));
    String large = "x".repeat(LIMIT);
    RdmaClient greedy = rig.connect(server);
    RdmaClient other = rig.connect(server);
    Recorder<String> held = Recorder.of(greedy.request(NEVER, large), 1);
    awaitCount(server, CallCounter.OPEN_CALLS, 1);
    assertFails(Reason.LIMIT_REACHED, false, "BytesPerPeer (", greedy.request(ECHO, large));
    assertWorks(greedy);
    Recorder.of(other.request(NEVER, large), 1);
    awaitCount(server, CallCounter.OPEN_CALLS, 2);
    RdmaClient third = rig.connect(server);
    assertFails(Reason.LIMIT_REACHED, false, "maxBufferedBytes (", third.request(ECHO, large));
    held.cancel();
    awaitCount(server, CallCounter.OPEN_CALLS, 1);
    assertEquals(large, greedy.request(ECHO, large).block(PATIENCE));
  }

  @Test
  void aFullCommandRingRefusesCallsAsNotSent() {
    try (Transport unpolled =
            Transport.builder().threading(Threading.CALLER).commandSlots(2).build();
        RdmaClient client = RdmaClient.builder().transport(unpolled).to(rig.vacantAddress())) {
      Recorder.of(client.request(ECHO, ""), 1);
      Recorder.of(client.request(ECHO, ""), 1);
      assertFails(Reason.LIMIT_REACHED, false, "commandSlots", client.request(ECHO, ""));
    }
  }

  @Test
  void repliesForAClientThatDoesNotReadAreBoundedForThatPeer() {
    assertRepliesAreBounded(basics().maxBufferedBytesPerPeer(LIMIT), "maxBufferedBytesPerPeer (");
  }

  @Test
  void repliesForAClientThatDoesNotReadAreBoundedInTotal() {
    assertRepliesAreBounded(basics().maxBufferedBytes(LIMIT), "maxBufferedBytes (");
  }

  @Test
  void streamsToAClientThatDoesNotReadPauseAndLoseNothing() {
    AtomicLong produced = new AtomicLong();
    Flux<byte[]> blobs =
        Flux.range(0, 500).map(_ -> new byte[1000]).doOnNext(_ -> produced.incrementAndGet());
    RdmaServer server =
        rig.serve(
            basics()
                .maxBufferedBytesPerPeer(LIMIT)
                .onStream(BLOB, _ -> blobs.hide().subscribeOn(Schedulers.parallel())));
    try (Transport manual = manualTransport()) {
      RdmaClient client = connectManually(manual, server);
      Recorder<Long> all =
          Recorder.of(
              Flux.range(0, 20).flatMap(_ -> client.stream(BLOB, "").count()).reduce(Long::sum), 1);
      manual.poll();
      Await.until("replies wait", () -> server.count(CallCounter.BUFFERED_BYTES) > 0);

      assertWorks(rig.connect(server));
      assertTrue(produced.get() < 1000, produced + " were produced");
      pollUntil(manual, () -> all.ends.get() > 0);
      assertNull(all.error);
      assertEquals(10_000, all.values.peek());
    }
  }

  @Test
  @Tag("host")
  void theLargestMessageArrivesWholeWhileSmallCallsGoOn() {
    RdmaClient client = rig.connect(rig.serve(basics()));
    byte[] largest = CallsTest.random(64 << 20);
    Recorder<byte[]> call = Recorder.of(client.request(MIRROR, largest), 1);

    assertWorks(client);
    assertNull(call.awaitEnd());
    assertArrayEquals(largest, call.values.peek());
    byte[] over = new byte[largest.length + 1];
    assertFails(Reason.MESSAGE_TOO_LARGE, false, "maxMessageBytes", client.request(MIRROR, over));
  }

  private void assertRepliesAreBounded(ServerBuilder builder, String limit) {
    Sinks.One<byte[]> reply = Sinks.one();
    RdmaServer server = rig.serve(builder.onRequest(BLOB, _ -> reply.asMono()));
    try (Transport manual = manualTransport()) {
      RdmaClient client = connectManually(manual, server);
      List<Recorder<byte[]>> calls =
          Stream.generate(() -> Recorder.of(client.request(BLOB, ""), 1)).limit(200).toList();
      pollUntil(manual, () -> server.count(CallCounter.OPEN_CALLS) == 200);

      reply.tryEmitValue(new byte[50_000]).orThrow();
      Await.until("replies are refused", () -> server.count(CallCounter.CALLS_SERVED_FAILED) > 150);
      assertTrue(server.count(CallCounter.BUFFERED_BYTES) < 2 * LIMIT);
      pollUntil(manual, () -> calls.stream().allMatch(call -> call.ends.get() == 1));
      for (Recorder<byte[]> call : calls) {
        if (call.values.isEmpty()) {
          assertFails(Reason.LIMIT_REACHED, true, limit, Mono.error(call.error));
        }
      }
      awaitCount(server, CallCounter.BUFFERED_BYTES, 0);
    }
  }

  private static Transport manualTransport() {
    return Transport.builder()
        .threading(Threading.CALLER)
        .maxConnections(4)
        .heartbeatTimeout(PATIENCE)
        .connectTimeout(PATIENCE)
        .build();
  }

  private RdmaClient connectManually(Transport manual, RdmaServer server) {
    RdmaClient client =
        rig.watch(RdmaClient.builder().transport(manual).to(server.address().toString()));
    Recorder<Peer> connected = Recorder.of(client.connect(), 1);
    pollUntil(manual, () -> connected.ends.get() > 0);
    return client;
  }

  private static void pollUntil(Transport manual, BooleanSupplier condition) {
    Await.until(
        "polling has had its effect",
        () -> {
          while (manual.poll(Duration.ofMillis(1)) > 0) {}
          return condition.getAsBoolean();
        });
  }
}

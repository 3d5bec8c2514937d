package io.rrdma.reactor;

import static io.rrdma.reactor.CallCounter.OPEN_CALLS;
import static io.rrdma.reactor.CallCounter.PEERS;
import static io.rrdma.reactor.Rig.assertFails;
import static io.rrdma.reactor.Rig.awaitCount;
import static io.rrdma.testing.Await.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import io.rrdma.testing.Await;
import io.rrdma.testing.TestEngine;
import io.rrdma.testing.TestNames;
import io.rrdma.transport.Threading;
import io.rrdma.verbs.RdmaException.Reason;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** Needs the JVM's cache of names turned off, as the build does. */
@Tag("host")
class DiscoveryTest extends ReplicasTest {
  private static final Route<String, String> HELD = Route.of("held", Codec.utf8(), Codec.utf8());

  private final Sinks.Many<List<String>> lists = Sinks.many().multicast().directBestEffort();

  DiscoveryTest() {
    super(new Setup(TestEngine.parse("iwarp"), Threading.SHARED, false));
  }

  @Test
  void aRemovedReplicaFinishesItsCallsAndGetsNoMore() {
    Sinks.One<String> reply = Sinks.one();
    RdmaServer a = rig.serve(replica("a").onRequest(HELD, _ -> reply.asMono()));
    RdmaServer b = rig.serve(replica("b"));
    RdmaClient client = following(ReconnectTest.patient(), lists.asFlux());
    Recorder<String> held = Recorder.of(client.request(HELD, ""), 1);
    lists.tryEmitNext(addressesOf(a, a));
    awaitCount(a, OPEN_CALLS, 1);

    lists.tryEmitNext(addressesOf(b));
    awaitCount(b, PEERS, 1);
    assertEquals(Set.of("b"), answerers(client));
    assertEquals(1, a.count(PEERS));
    reply.tryEmitValue("finished");
    assertNull(held.awaitEnd());
    awaitCount(a, PEERS, 0);

    lists.tryEmitNext(addressesOf(a, b));
    awaitAnswersOf(client, "a", "b");
    client.drain().block(PATIENCE);
    assertEquals(0, lists.currentSubscriberCount());
  }

  @Test
  void theLastListOutlivesAnEmptyOneABadOneAFailureAndTheEnd() {
    List<Sinks.Many<List<String>>> sources = new CopyOnWriteArrayList<>();
    Flux<List<String>> source =
        Flux.defer(
            () -> {
              sources.add(Sinks.many().unicast().onBackpressureBuffer());
              return sources.getLast().asFlux();
            });
    RdmaClient client = following(ReconnectTest.patient(), source);
    sources.getFirst().tryEmitNext(addressesOf(rig.serve(replica("a"))));
    assertEquals("a", who(client));
    sources.getFirst().tryEmitNext(List.of());
    sources.getFirst().tryEmitNext(List.of("no port"));
    sources.getFirst().tryEmitError(new IllegalStateException("the registry is down"));
    assertEquals(Set.of("a"), answerers(client));

    Await.until("it subscribes again", () -> sources.size() == 2);
    sources.getLast().tryEmitNext(List.of("no port", rig.serve(replica("b")).address().toString()));
    sources.getLast().tryEmitComplete();
    awaitAnswersOf(client, "b");
    assertEquals(Set.of("b"), answerers(client));
  }

  @Test
  void aCallSaysWhyDiscoveryHasGivenNothing() {
    assertNothing(Reason.UNREACHABLE, "lists no address", Flux.just(List.of()));
    assertNothing(Reason.UNREACHABLE, "ended and gave no address", Flux.empty());
    assertNothing(Reason.UNREACHABLE, "is down", Flux.error(new IllegalStateException("is down")));
    assertNothing(Reason.BAD_ADDRESS, "no port", Flux.just(List.of("host")));
    assertNothing(Reason.TIMED_OUT, "has given no address yet", Flux.never());
  }

  @ParameterizedTest
  @ValueSource(strings = {"iwarp://", ""})
  void everyAddressOfANameIsUsedAndFollowedAndAFailedLookUpChangesNothing(String scheme) {
    String name = "fleet" + scheme.length() + ".test";
    RdmaServer a = rig.serve(replica("a"), "iwarp://127.0.0.1:0");
    int port = a.address().port();
    rig.serve(replica("b"), "iwarp://127.0.0.2:" + port);
    rig.serve(replica("c"), "iwarp://127.0.0.3:" + port);
    RdmaClient client =
        rig.connect(
            balancing().lookUpInterval(Duration.ofMillis(5)),
            scheme + name + ":" + port,
            scheme + "nobody.test:" + port);
    assertFails(Reason.UNREACHABLE, false, name + " is unknown", client.request(WHO, ""));

    TestNames.GIVEN.put(name, "127.0.0.1,127.0.0.2,127.0.0.1");
    awaitAnswersOf(client, "a", "b");
    assertEquals(2, client.count(PEERS));

    TestNames.GIVEN.put(name, "127.0.0.2,127.0.0.3");
    awaitCount(a, PEERS, 0);
    awaitAnswersOf(client, "b", "c");

    TestNames.GIVEN.remove(name);
    int asked = TestNames.ASKED.get(name);
    Await.until("look-ups fail", () -> TestNames.ASKED.get(name) > asked + 2);
    awaitAnswersOf(client, "b", "c");
  }

  @Test
  void aLookUpThatHangsHoldsUpNeitherTheLoopNorTheOtherAddresses() {
    String name = "fleet." + TestNames.SLOW;
    RdmaServer a = rig.serve(replica("a"));
    RdmaClient client = rig.connect(balancing(), name + ":1", a.address().toString());
    try {
      assertEquals("a", who(client));
      Await.until("the look-up hangs", () -> TestNames.ASKED.containsKey(name));
      assertEquals("a", who(client));
    } finally {
      client.close();
      TestNames.ANSWERS.release();
    }
  }

  private void assertNothing(Reason reason, String text, Flux<List<String>> source) {
    RdmaClient client = following(RdmaClient.builder().setupTimeout(Duration.ofMillis(20)), source);
    Mono<String> call = client.request(WHO, "");
    assertFails(reason, false, text, call);
    assertFails(reason, false, text, call);
    client.close();
  }

  private RdmaClient following(ClientBuilder builder, Flux<List<String>> source) {
    return rig.watch(builder.transport(rig.clientSide()).to(source));
  }
}

package io.rrdma.reactor;

import static io.rrdma.testing.Await.PATIENCE;

import io.rrdma.testing.Await;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import reactor.core.publisher.Mono;

/** What the tests of balancing have in common. */
abstract class ReplicasTest extends RigTest {
  static final Route<String, String> WHO = Route.of("who", Codec.utf8(), Codec.utf8());

  ReplicasTest(Setup setup) {
    super(setup);
  }

  /** A server that says its name. */
  static ServerBuilder replica(String name) {
    return Rig.basics().onRequest(WHO, _ -> Mono.just(name));
  }

  static ClientBuilder balancing() {
    return ReconnectTest.patient().balance(true);
  }

  static List<String> addressesOf(RdmaServer... servers) {
    return Stream.of(servers).map(server -> server.address().toString()).toList();
  }

  static String who(Caller caller) {
    return caller.request(WHO, "").block(PATIENCE);
  }

  /** Calls until each of these has answered. */
  static void awaitAnswersOf(Caller caller, String... names) {
    Set<String> seen = new HashSet<>();
    Await.until(
        List.of(names) + " answer",
        () -> {
          for (int i = 0; i < 20; i++) {
            seen.add(who(caller));
          }
          return seen.containsAll(List.of(names));
        });
  }

  /** Who answers the next fifty calls. */
  static Set<String> answerers(Caller caller) {
    return Set.copyOf(Stream.generate(() -> who(caller)).limit(50).toList());
  }

  static void awaitReady(RdmaClient client, int replicas) {
    Await.until(
        replicas + " replicas are ready",
        () -> client.toString().contains("with " + replicas + " replicas ready"));
  }

  RdmaClient connectToAll(ClientBuilder builder, RdmaServer... servers) {
    RdmaClient client = rig.connect(builder, String.join(",", addressesOf(servers)));
    client.connect().block(PATIENCE);
    awaitReady(client, Set.copyOf(addressesOf(servers)).size());
    return client;
  }
}

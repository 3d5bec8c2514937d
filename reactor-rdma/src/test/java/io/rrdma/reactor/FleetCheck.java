package io.rrdma.reactor;

import static io.rrdma.reactor.ReplicasTest.awaitReady;
import static io.rrdma.reactor.ReplicasTest.balancing;
import static io.rrdma.testing.Await.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.reactor.bridge.NonBlockingThread;
import io.rrdma.testing.Await;
import io.rrdma.testing.TestAuthority;
import io.rrdma.testing.TestAuthority.Issued;
import io.rrdma.testing.TestEngine;
import io.rrdma.testing.TestNames;
import io.rrdma.transport.LoopPool;
import io.rrdma.transport.Transport;
import io.rrdma.transport.tls.Tls;
import io.rrdma.verbs.RdmaException.Reason;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Replicas in processes of their own, and a process with a crowd of clients. */
@Timeout(300)
class FleetCheck {
  /** Longer than any test, so that no heartbeat is what finds a frozen replica. */
  private static final String LONG_HEARTBEAT = "10min";

  private final List<Child> children = new ArrayList<>();
  private final AtomicLong made = new AtomicLong();
  private final Map<Long, CallException> failed = new ConcurrentHashMap<>();
  @TempDir Path shm;

  @AfterEach
  void endChildren() {
    children.reversed().forEach(Child::close);
  }

  @ParameterizedTest
  @ValueSource(strings = {"shm", "iwarp"})
  void replicasAreRestartedInTurnAndOneIsFrozenAndNoUnsentCallFailsAndNoneRunsTwice(String engine) {
    List<Child> replicas =
        new ArrayList<>(Stream.generate(() -> serve(address(engine), 0)).limit(3).toList());
    List<String> addresses = replicas.stream().map(child -> child.await("listening")).toList();
    List<Long> ran = new ArrayList<>();
    AtomicBoolean stop = new AtomicBoolean();
    try (RdmaClient client = connect(addresses)) {
      Recorder<Void> load =
          Recorder.of(Flux.range(0, 16).flatMap(_ -> paced(client).repeat(() -> !stop.get())), 1);
      for (int index = 0; index < 3; index++) {
        awaitServing(client, replicas.get(index));
        ran.addAll(drain(replicas.get(index)));
        replicas.set(index, serve(addresses.get(index), 0));
        replicas.get(index).await("listening");
      }

      Child frozen = replicas.getFirst();
      awaitServing(client, frozen);
      long noticed = freeze(client, frozen, addresses.getFirst());
      Flux.range(0, 1000).flatMap(_ -> record(client), 4).blockLast(PATIENCE);
      long thawed = made.get();
      frozen.signal("CONT");
      awaitReady(client, 3);
      List<Long> ofFrozen = drain(frozen);
      ran.addAll(ofFrozen);
      assertEquals(
          List.of(), ofFrozen.stream().filter(id -> id > noticed && id < thawed - 16).toList());
      assertEquals(Map.of(), failed);

      // One that never wakes up takes with it only the calls that it had been sent.
      Child doomed = serve(addresses.getFirst(), 0);
      awaitServing(client, doomed);
      long before = freeze(client, doomed, addresses.getFirst());
      doomed.close();
      Await.until("the calls that it had fail", () -> !failed.isEmpty());
      stop.set(true);
      assertNull(load.awaitEnd());
      replicas.subList(1, 3).forEach(replica -> ran.addAll(drain(replica)));

      Set<Long> distinct = Set.copyOf(ran);
      assertEquals(ran.size(), distinct.size());
      assertTrue(failed.size() <= 16, failed.toString());
      failed.forEach(
          (id, error) -> {
            assertTrue(error.mayHaveRun() && id <= before, error.toString());
            assertFalse(distinct.contains(id));
          });
      assertEquals(thawed, distinct.stream().filter(id -> id <= thawed).count());
    }
  }

  @Test
  void aReplicaThatIsTenTimesSlowerGetsUnderATenthOfTheCalls() {
    List<Child> replicas = Stream.of(10, 10, 100).map(ms -> serve(address("iwarp"), ms)).toList();
    try (RdmaClient client =
        connect(replicas.stream().map(child -> child.await("listening")).toList())) {
      for (int callers : List.of(1, 4, 64)) {
        int calls = callers == 1 ? 400 : 2000;
        long slow =
            Flux.range(0, calls)
                .flatMap(_ -> client.request(ChildMain.DELAY, ""), callers)
                .filter(delayMs -> delayMs == 100)
                .count()
                .block(Duration.ofMinutes(2));
        System.out.println("With " + callers + " callers it got " + slow + " of " + calls);
        assertTrue(slow < calls / 10, slow + " of " + calls + " with " + callers + " callers");
      }
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 4})
  void twoHundredClientsTakeNoMoreLoopsThanCoresAndNoOtherThreadEach(int cores) {
    String address = serve("127.0.0.1:0", 0).await("listening");
    Child crowd = start("-XX:ActiveProcessorCount=" + cores, "crowd", address);
    assertEquals(String.valueOf(cores), crowd.await("loops"));
    assertEquals("[rrdma-watchdog]", crowd.await("others"));
    int peak = Integer.parseInt(crowd.await("peak"));
    assertTrue(peak <= cores + 12, "at one time there were " + peak + " more threads");
    crowd.await("all threads ended");
  }

  @ParameterizedTest
  @ValueSource(strings = {"shm", "iwarp"})
  void endpointsThatFitALoopAloneFitItTogether(String engine) {
    LoopPool pool = LoopPool.of(1, NonBlockingThread::ofLoop);
    List<RdmaClient> clients = new ArrayList<>();
    try (Transport serving = pool.open(1, 512, true);
        Transport calling = pool.open(1, 512, false);
        RdmaServer server = Rig.basics().transport(serving).bind(address(engine)).block(PATIENCE)) {
      while (clients.size() < 400) {
        clients.add(RdmaClient.builder().transport(calling).to(server.address().toString()));
        Rig.assertWorks(clients.getLast());
      }
      clients.forEach(Rig::assertWorks);
      assertEquals(400, server.count(CallCounter.PEERS));
    } finally {
      clients.forEach(RdmaClient::close);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"iwarp://", ""})
  void aCertificateIsCheckedAgainstTheNameAndNotWhatItResolvesTo(String scheme, @TempDir Path pem) {
    TestAuthority authority = new TestAuthority(pem, "root");
    Issued issued = authority.issue("server", "DNS:certified.test,IP:127.0.0.1");
    TestNames.GIVEN.put("certified.test", "127.0.0.1");
    TestNames.GIVEN.put("impostor.test", "127.0.0.1");
    ServerBuilder serving = Rig.basics().tls(Tls.pem(issued.cert(), issued.key(), null));
    ClientBuilder calling = balancing().tls(Tls.pem(null, null, authority.cert()));
    try (RdmaServer server = serving.bind("127.0.0.1:0").block(PATIENCE);
        RdmaClient sound = calling.to(scheme + "certified.test:" + server.address().port());
        RdmaClient misled = calling.to(scheme + "impostor.test:" + server.address().port())) {
      Rig.assertWorks(sound);
      Rig.assertFails(Reason.TLS_FAILED, false, "impostor.test", misled.request(Rig.ECHO, ""));
    }
  }

  /** Returns the last number that was given out before the client had noticed. */
  private long freeze(RdmaClient client, Child replica, String address) {
    awaitReady(client, 3);
    replica.signal("STOP");
    Await.until(
        "the client notices", () -> client.toString().matches(".*silent \\[.*" + address + ".*"));
    assertEquals(3, client.count(CallCounter.PEERS));
    return made.get();
  }

  private static void awaitServing(RdmaClient client, Child replica) {
    Await.until("it serves", () -> !replica.linesWith("recording").isEmpty());
    awaitReady(client, 3);
  }

  /** Every sixteenth call is large, and so can be midway when its connection ends. */
  private Mono<Void> record(RdmaClient client) {
    return Mono.fromSupplier(made::incrementAndGet)
        .flatMap(
            id ->
                client
                    .send(ChildMain.RECORD, id + " ".repeat(id % 16 == 0 ? 150_000 : 0))
                    .doOnError(CallException.class, error -> failed.put(id, error))
                    .onErrorComplete(CallException.class));
  }

  /** The pause keeps the records within the replicas' small heaps. */
  private Mono<Void> paced(RdmaClient client) {
    return Mono.delay(Duration.ofMillis(2)).then(record(client));
  }

  private RdmaClient connect(List<String> addresses) {
    Properties settings = new Properties();
    settings.put("rrdma.transport.heartbeatTimeout", LONG_HEARTBEAT);
    settings.put("rrdma.transport.shmDirectory", shm.toString());
    RdmaClient client = balancing().properties(settings).to(String.join(",", addresses));
    client.connect().block(PATIENCE);
    awaitReady(client, 3);
    return client;
  }

  private static String address(String engine) {
    return TestEngine.parse(engine).newAddress();
  }

  private Child serve(String address, int delayMs) {
    String directory = address.contains("://") ? shm.toString() : "";
    return start(
        "-Drrdma.transport.heartbeatTimeout=" + LONG_HEARTBEAT,
        "-Drrdma.transport.shmDirectory=" + directory,
        "-Drrdma.test.delay=" + delayMs,
        "serve",
        address);
  }

  private Child start(String... arguments) {
    children.add(new Child(Child.java(arguments)));
    return children.getLast();
  }

  private static List<Long> drain(Child replica) {
    replica.finish();
    return Stream.of(replica.await("recorded").split(" ")).map(Long::valueOf).toList();
  }
}

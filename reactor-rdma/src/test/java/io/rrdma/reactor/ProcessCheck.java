package io.rrdma.reactor;

import static io.rrdma.reactor.Rig.ECHO;
import static io.rrdma.testing.Await.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Await;
import io.rrdma.testing.TestEngine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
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

/** Real processes that die, freeze, are cut off or misbehave. It needs user namespaces. */
@Timeout(120)
class ProcessCheck {
  private static final Duration HEARTBEAT = Duration.ofSeconds(2);
  private static final String SHORT_HEARTBEAT = "-Drrdma.transport.heartbeatTimeout=2s";

  /** For the signal's own process, the heartbeat's tick, and a loaded machine's scheduler. */
  private static final Duration SLACK = Duration.ofSeconds(1);

  private final List<Child> children = new ArrayList<>();

  @AfterEach
  void endChildren() {
    children.reversed().forEach(Child::close);
    children.forEach(child -> assertEquals(List.of(), child.linesWith("broken")));
  }

  @ParameterizedTest
  @ValueSource(strings = {"shm", "iwarp"})
  void aKilledPeerEndsOpenCallsWithinASecondAndTheClientRecovers(String engine, @TempDir Path shm)
      throws IOException {
    String directory = "-Drrdma.transport.shmDirectory=" + shm;
    Child server = start(Child.java(directory, "serve", TestEngine.parse(engine).newAddress()));
    String address = server.await("listening");
    Child client = underLoad(server, Child.java(directory, "load", address));

    server.process.destroyForcibly();
    assertWithin(Duration.ofSeconds(1), client, "failed open CONNECTION_LOST");
    Child successor = start(Child.java(directory, "serve", address));
    successor.await("opened");
    assertProgress(client);

    client.process.destroyForcibly();
    assertWithin(Duration.ofSeconds(1), successor, "cancelled");
    assertLeavesNothing(successor, shm);
  }

  @ParameterizedTest
  @ValueSource(strings = {"shm", "iwarp"})
  void aClientKeepsNothingOfAKilledServer(String engine, @TempDir Path shm) throws IOException {
    String directory = "-Drrdma.transport.shmDirectory=" + shm;
    Child server = start(Child.java(directory, "serve", TestEngine.parse(engine).newAddress()));
    String address = server.await("listening");
    Child client =
        underLoad(server, Child.java(directory, "-Drrdma.client.reconnectWait=0", "load", address));

    server.process.destroyForcibly();
    client.await("failed open CONNECTION_LOST");
    assertLeavesNothing(client, shm);
  }

  @Test
  @Timeout(300)
  void twentyRestartsWithDrainLoseNoCallAndRunNoneTwice() {
    // The client goes from each server to the next, over the two engines in turn.
    List<Child> servers = new ArrayList<>();
    List<String> addresses = new ArrayList<>();
    for (String engine : List.of("shm", "iwarp")) {
      servers.add(start(Child.java("serve", TestEngine.parse(engine).newAddress())));
      addresses.add(servers.getLast().await("listening"));
    }
    AtomicLong made = new AtomicLong();
    AtomicBoolean stop = new AtomicBoolean();
    String padding = " ".repeat(150_000);
    List<String> recorded = new ArrayList<>();
    try (RdmaClient client = ReconnectTest.patient().to(String.join(",", addresses))) {
      Mono<Void> call =
          Mono.fromSupplier(made::incrementAndGet)
              .flatMap(id -> client.send(ChildMain.RECORD, id + (id % 16 == 0 ? padding : "")));
      Recorder<Void> load =
          Recorder.of(Flux.range(0, 16).flatMap(_ -> call.repeat(() -> !stop.get())), 1);
      for (int restart = 0; restart < 20; restart++) {
        long before = made.get();
        Await.until("calls go on", () -> made.get() > before + 50 || load.ends.get() > 0);
        List<String> ids = drain(servers.get(restart % 2));
        assertFalse(ids.isEmpty(), "the server was not under load");
        recorded.addAll(ids);
        servers.set(restart % 2, start(Child.java("serve", addresses.get(restart % 2))));
        servers.get(restart % 2).await("listening");
      }
      stop.set(true);
      assertNull(load.awaitEnd());
    }
    servers.forEach(server -> recorded.addAll(drain(server)));
    assertEquals(made.get(), recorded.size());
    assertEquals(made.get(), Set.copyOf(recorded).size());
  }

  @ParameterizedTest
  @ValueSource(strings = {"shm", "iwarp"})
  void aFrozenPeerEndsOpenCallsWithinTheHeartbeatLimitAndTheClientRecovers(String engine) {
    Child server =
        start(Child.java(SHORT_HEARTBEAT, "serve", TestEngine.parse(engine).newAddress()));
    Child client =
        underLoad(server, Child.java(SHORT_HEARTBEAT, "load", server.await("listening")));

    server.signal("STOP");
    assertWithin(HEARTBEAT.plus(SLACK), client, "failed open TIMED_OUT");
    server.signal("CONT");
    server.await("opened");
    assertProgress(client);

    server.skip();
    client.signal("STOP");
    assertWithin(HEARTBEAT.plus(SLACK), server, "cancelled");
    client.signal("CONT");
    server.await("opened");
    assertProgress(client);
  }

  @ParameterizedTest
  @ValueSource(strings = {"shm", "iwarp"})
  void aPauseOfThreeSecondsLosesNothingWithDefaultSettings(String engine)
      throws InterruptedException {
    Child server = start(Child.java("serve", TestEngine.parse(engine).newAddress()));
    Child client = underLoad(server, Child.java("load", server.await("listening")));

    for (Child paused : List.of(server, client)) {
      paused.signal("STOP");
      Thread.sleep(Duration.ofSeconds(3));
      paused.signal("CONT");
      assertProgress(client);
    }
    assertEquals(List.of(), client.linesWith("failed"));
    assertEquals(List.of(), server.linesWith("cancelled"));
  }

  @Test
  void aPartitionEndsOpenCallsWithinTheHeartbeatLimitAndTheClientRecovers() {
    List<String> inside = namespaces("--net", "ip link set lo up");
    Child server = start(inside, Child.java(SHORT_HEARTBEAT, "serve", "iwarp://127.0.0.1:0"));
    Child client =
        underLoad(
            server, join(inside, Child.java(SHORT_HEARTBEAT, "load", server.await("listening"))));

    Child.run(join(inside, List.of("ip", "link", "set", "lo", "down")));
    assertWithin(HEARTBEAT.plus(SLACK), client, "failed open TIMED_OUT");
    assertWithin(SLACK, server, "cancelled");
    Child.run(join(inside, List.of("ip", "link", "set", "lo", "up")));
    server.await("opened");
    assertProgress(client);
  }

  @ParameterizedTest
  @ValueSource(strings = {"shm", "iwarp"})
  void besideADeafClientAndAFloodAThirdsCallsAllSucceedInASmallHeap(String engine) {
    Child server =
        start(
            Child.java(
                "-Drrdma.transport.heartbeatTimeout=2min",
                "serve",
                TestEngine.parse(engine).newAddress()));
    String address = server.await("listening");
    start(Child.java("deaf", address)).await("asked");
    Child flood = start(Child.java("-Xmx256m", "flood", address));
    flood.await("progress");

    try (RdmaClient third = RdmaClient.to(address)) {
      flood.skip();
      int before = flood.linesWith("progress").size();
      for (int i = 0; i < 200 || flood.linesWith("progress").size() < before + 10; i++) {
        assertEquals("" + i, third.request(ECHO, "" + i).block(PATIENCE));
        assertEquals(100_000, third.request(ChildMain.BLOB, 100_000L).block(PATIENCE).length);
        assertEquals(100, third.stream(Rig.COUNT, 100L).count().block(PATIENCE));
      }
    }
    assertEquals(List.of(), server.linesWith("OutOfMemory"));
    assertTrue(server.process.isAlive() && flood.process.isAlive());
  }

  @Test
  void shmWorksBetweenContainersThatShareASmallDevShmAndAFullOneIsAClearError() {
    List<String> host = namespaces("--mount", "mount -t tmpfs -o size=64m tmpfs /dev/shm");
    List<String> container =
        join(host, List.of("unshare", "--pid", "--net", "--fork", "--kill-child"));
    Child server = start(container, Child.java("serve", "shm://contained"));
    server.await("listening");
    Child client = underLoad(server, join(container, Child.java("load", "shm://contained")));

    Child.run(join(host, List.of("sh", "-c", "! cat /dev/zero > /dev/shm/ballast")));
    String error = start(container, Child.java("load", "shm://contained")).await("failed");
    assertTrue(error.contains("LIMIT_REACHED") && error.contains("/dev/shm"), error);
    assertProgress(client);
    assertEquals(List.of(), client.linesWith("failed"));
  }

  @Test
  void aMissingJvmFlagIsNamed() {
    List<String> command = new ArrayList<>(Child.java("serve", "shm://unused"));
    command.remove(Child.AGRONA_FLAG);
    String error = start(command).await("failed ENVIRONMENT");
    assertTrue(error.contains("--add-exports java.base/jdk.internal.misc=ALL-UNNAMED"), error);
  }

  /** Makes a namespace that lives as long as the test, and returns the command that enters it. */
  private List<String> namespaces(String kind, String preparation) {
    Child holder =
        start(
            List.of(
                "unshare",
                "--map-root-user",
                kind,
                "sh",
                "-c",
                preparation + " && echo ready && exec cat"));
    holder.await("ready");
    return List.of(
        "nsenter", "--target", "" + holder.process.pid(), "--user", "--preserve-credentials", kind);
  }

  private Child underLoad(Child server, List<String> command) {
    Child client = start(command);
    server.await("opened");
    client.await("progress");
    return client;
  }

  private Child start(List<String> prefix, List<String> command) {
    return start(join(prefix, command));
  }

  private Child start(List<String> command) {
    children.add(new Child(command));
    return children.getLast();
  }

  private static List<String> join(List<String> prefix, List<String> command) {
    return Stream.concat(prefix.stream(), command.stream()).toList();
  }

  /** Returns the numbers that the server has recorded. */
  private static List<String> drain(Child server) {
    server.finish();
    return Stream.of(server.await("recorded").split(" ")).filter(id -> !id.isEmpty()).toList();
  }

  private static void assertLeavesNothing(Child survivor, Path shm) throws IOException {
    survivor.finish();
    assertEquals("0 connections, 0 buffers, 0 bytes", survivor.await("left"));
    try (Stream<Path> files = Files.list(shm)) {
      assertEquals(List.of(), files.toList());
    }
  }

  private static void assertProgress(Child client) {
    client.skip();
    client.await("progress");
    client.await("progress");
  }

  private static void assertWithin(Duration limit, Child child, String line) {
    long startNs = System.nanoTime();
    child.await(line);
    Duration taken = Duration.ofNanos(System.nanoTime() - startNs);
    assertTrue(taken.compareTo(limit) <= 0, "'" + line + "' took " + taken);
  }
}

package io.rrdma.transport;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.cm.Address;
import io.rrdma.cm.CmEvent;
import io.rrdma.cm.ConnectionManager;
import io.rrdma.testing.TestEngine;
import io.rrdma.transport.choice.BareAddress;
import io.rrdma.transport.frame.Directions;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.driver.Driver;
import io.rrdma.verbs.engine.Connector;
import io.rrdma.verbs.engine.Engine;
import io.rrdma.verbs.engine.EngineOptions;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.UnaryOperator;
import java.util.logging.Logger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Transports with different shm directories stand for different hosts. */
class BareAddressTest {
  private static final String ANY_PORT = "127.0.0.1:0";

  @TempDir Path root;
  private Rig rig = new Rig(new Setup(TestEngine.parse("iwarp"), Threading.SHARED));
  private final Probe server = new Probe();

  static List<TestEngine> networks() {
    return TestEngine.all().stream()
        .filter(engine -> !engine.scheme().equals("shm") && !engine.adapterTestMode())
        .toList();
  }

  static List<TestEngine> adapters() {
    return networks().stream().filter(engine -> engine.scheme().equals("rdma")).toList();
  }

  @AfterEach
  void close() throws InterruptedException {
    rig.close();
  }

  @Tag("host")
  @ParameterizedTest
  @EnumSource
  void theSameHostGetsShm(Threading threading) {
    rig = new Rig(new Setup(TestEngine.parse("iwarp"), threading));
    Address address = on("a").listen(ANY_PORT, server).address();
    assertEquals("", address.scheme());
    Connection connection = assertReaches(on("a"), address, "shm");
    assertEquals("the server is on this host", connection.engineReason());
  }

  @ParameterizedTest(allowZeroInvocations = true)
  @MethodSource("networks")
  void anotherHostGetsRdmaIfBothHaveItAndElseIwarp(TestEngine network) {
    Address address = on("a").listen(network.host() + ":0", server).address();
    String reason = assertReaches(on("b"), address, network.scheme()).engineReason();
    assertTrue(reason.contains("on another host"), reason);
    assertTrue(
        reason.contains(
            network.scheme().equals("rdma") ? "both ends have RDMA" : "does not listen on rdma"),
        reason);
  }

  @ParameterizedTest(allowZeroInvocations = true)
  @MethodSource("adapters")
  void endsThatDemandRdmaGetItEvenOnOneHostAndTakeNothingElse(TestEngine adapter) {
    Transport demanding = on("a", builder -> builder.requireRdma(true));
    Address address = demanding.listen(adapter.host() + ":0", server).address();
    assertReaches(demanding, address, "rdma");
    String refusal = failureOf(demanding, BareAddress.on("iwarp", address)).getMessage();
    assertTrue(refusal.contains("requireRdma"), refusal);
  }

  @Tag("host")
  @Test
  void aLocalServerWithTheSamePortNumberIsNotMistakenForIt() {
    Address address = on("a").listen("127.0.0.2:0", server).address();
    Probe namesake = new Probe();
    on("b").listen("127.0.0.3:" + address.port(), namesake);
    assertReaches(on("b"), address, "iwarp");
    assertFalse(namesake.connected.isDone());
  }

  @Tag("host")
  @Test
  void aServerWithAnotherIdIsPassedOver() {
    UUID wanted = UUID.randomUUID();
    Transport impostor = on("a");
    impostor.listen(Directions.shmAddress(wanted), server);
    CompletableFuture<byte[]> fellBack = new CompletableFuture<>();
    try (ConnectionManager manager = ConnectionManager.open()) {
      Address address = directing(manager, new Directions(wanted, true, 0).encode(), fellBack);
      assertEquals(Reason.REJECTED, failureOf(on("a"), address).reason());
    }
    assertTrue(fellBack.isDone());
    assertEquals(1, impostor.count(Counter.CONNECTIONS_REJECTED));
    assertFalse(server.connected.isDone());
  }

  @Tag("host")
  @Test
  void anRdmaPathThatDropsEverythingLeavesTimeForIwarp() throws IOException {
    CompletableFuture<byte[]> fellBack = new CompletableFuture<>();
    Engine iwarp =
        Engine.all().stream().filter(e -> e.scheme().equals("iwarp")).findAny().orElseThrow();
    Engine standIn =
        new Engine() {
          @Override
          public String scheme() {
            return "rdma";
          }

          @Override
          public Connector open(Driver driver, EngineOptions options) {
            return iwarp.open(driver, options);
          }
        };
    Transport client =
        on(
            "a",
            builder ->
                builder
                    .engines(() -> List.of(iwarp, standIn))
                    .connectTimeout(Duration.ofSeconds(3)));
    try (ServerSocket silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        ConnectionManager manager = ConnectionManager.open()) {
      Directions directions = new Directions(UUID.randomUUID(), false, silent.getLocalPort());
      Address address = directing(manager, directions.encode(), fellBack);
      assertEquals(Reason.REJECTED, failureOf(client, address).reason());
      assertTrue(fellBack.isDone());
    }
    Rig.awaitEmpty(client);
  }

  @Tag("host")
  @Test
  void aServerThatIsNotOursIsNamedAsSuch() {
    try (ConnectionManager manager = ConnectionManager.open()) {
      Address address = directing(manager, new byte[30], new CompletableFuture<>());
      assertEquals(Reason.PROTOCOL_VIOLATION, failureOf(on("a"), address).reason());
    }
  }

  @Tag("host")
  @Test
  void aServerThatCannotUseShmStillServes() throws IOException {
    Files.createFile(root.resolve("a"));
    Address address = on("a").listen(ANY_PORT, server).address();
    String reason = assertReaches(on("b"), address, "iwarp").engineReason();
    assertTrue(reason.contains("does not listen on shm"), reason);
  }

  @Tag("host")
  @Test
  void aClientThatCannotUseShmStillConnects() throws IOException {
    Files.createFile(root.resolve("b"));
    String reason =
        assertReaches(on("b"), on("a").listen(ANY_PORT, server).address(), "iwarp").engineReason();
    assertTrue(reason.contains("shm failed"), reason);
  }

  @Tag("host")
  @Test
  void aSchemeOnOneSideMeetsABareAddressOnTheOther() {
    Transport host = on("a");
    Address bare = host.listen(ANY_PORT, server).address();
    assertReaches(host, Address.parse("iwarp://" + bare), "iwarp");
    Address named = host.listen("iwarp://" + ANY_PORT, server).address();
    assertEquals("iwarp", connect(host, BareAddress.on("", named)).connection().engine());
  }

  @Tag("host")
  @Test
  void demandingRdmaGivesAnErrorInPlaceOfAnotherEngine() {
    Address address = on("a").listen(ANY_PORT, server).address();
    Transport demanding = on("a", builder -> builder.requireRdma(true));
    String message = failureOf(demanding, address).getMessage();
    assertTrue(
        message.contains("requireRdma") && message.contains("does not listen on rdma"), message);
    assertFalse(server.connected.isDone());
  }

  @Tag("host")
  @Test
  void aServerThatDemandsRdmaAndHasNoneFreesItsPort() {
    Listener first = on("a").listen(ANY_PORT, server);
    String address = first.address().toString();
    first.close();
    Transport demanding = on("a", builder -> builder.requireRdma(true));
    String message =
        assertThrows(RdmaException.class, () -> demanding.listen(address, server)).getMessage();
    assertTrue(message.contains("requireRdma"), message);
    assertEquals(Reason.NO_LISTENER, failureOf(on("a"), first.address()).reason());
  }

  @Tag("host")
  @Test
  void theChoiceIsLoggedOnceForAllLoops() {
    List<String> logged = new CopyOnWriteArrayList<>();
    Logger logger = Logger.getLogger(Connection.class.getName());
    logger.setFilter(record -> !logged.add(record.getMessage()));
    try {
      Address address = on("a", builder -> builder.loops(2)).listen(ANY_PORT, server).address();
      Transport client = on("a", builder -> builder.loops(2));
      for (int i = 0; i < 4; i++) {
        assertEquals("shm", connect(client, address).connection().engine());
      }
      assertEquals(
          List.of("Using shm for " + address + ", because the server is on this host"), logged);
    } finally {
      logger.setFilter(null);
    }
  }

  @Tag("host")
  @Test
  void closingAtAnyStepLeavesNothing() {
    Address address = on("a").listen(ANY_PORT, new Probe()).address();
    Transport client = on("b");
    for (int turns = 0; turns < 60; turns++) {
      Probe probe = new Probe();
      Connection connection = client.connect(address.toString(), probe);
      for (int turn = 0; turn < turns; turn++) {
        CompletableFuture.runAsync(() -> {}, connection::execute).join();
      }
      connection.close();
      Probe.get(probe.closed);
    }
    Rig.awaitEmpty(client);
  }

  private Transport on(String host) {
    return on(host, builder -> builder);
  }

  private Transport on(String host, UnaryOperator<TransportBuilder> settings) {
    return rig.transport(builder -> settings.apply(builder.shmDirectory(root.resolve(host))));
  }

  private Connection assertReaches(Transport from, Address address, String engine) {
    Probe client = connect(from, address);
    client.send(1, Probe.bytes(100));
    assertArrayEquals(Probe.bytes(100), server.receive().bytes());
    assertEquals(engine, client.connection().engine());
    assertEquals(engine, server.connection().engine());
    return client.connection();
  }

  private static Probe connect(Transport from, Address address) {
    Probe client = new Probe();
    from.connect(address.toString(), client);
    return client;
  }

  private static RdmaException failureOf(Transport from, Address address) {
    return Probe.get(connect(from, address).closed).orElseThrow();
  }

  /** Listens as a server that gives this answer to the question, and rejects all else. */
  private static Address directing(
      ConnectionManager manager, byte[] answer, CompletableFuture<byte[]> other) {
    Address address =
        manager
            .listen(
                Address.parse("iwarp://" + ANY_PORT),
                event -> {
                  byte[] asked = ((CmEvent.ConnectRequest) event).parameters().privateData();
                  boolean question = Directions.isQuestion(asked);
                  if (!question) {
                    other.complete(asked);
                  }
                  event.id().reject(question ? answer : new byte[0]);
                })
            .address();
    return BareAddress.on("", address);
  }
}

package io.rrdma.reactor;

import static io.rrdma.reactor.Rig.ECHO;
import static io.rrdma.reactor.Rig.NEVER;
import static io.rrdma.reactor.Rig.assertFails;
import static io.rrdma.reactor.Rig.assertWorks;
import static io.rrdma.reactor.Rig.awaitCount;
import static io.rrdma.reactor.Rig.basics;
import static io.rrdma.testing.Await.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.protobuf.Timestamp;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.rrdma.reactor.micrometer.RdmaMetrics;
import io.rrdma.reactor.settings.EndpointSettings;
import io.rrdma.testing.Await;
import io.rrdma.transport.settings.Setting;
import io.rrdma.transport.tls.TlsSettings;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.io.IOException;
import java.io.StringReader;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.function.Executable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Settings, other libraries, and endpoints with transports of their own. */
class FittingInTest extends RigTest {
  record Order(String item, int count) {}

  private static final Route<String, String> ASK = Route.of("ask", Codec.utf8(), Codec.utf8());

  FittingInTest() {
    super(Setup.plain());
  }

  @Test
  void protobufAndJacksonTypesBecomeCodecsInALine() {
    ObjectMapper json = new ObjectMapper();
    Codec<Timestamp> times = Codec.of(Timestamp::toByteArray, Timestamp::parseFrom);
    Codec<Order> orders =
        Codec.of(json::writeValueAsBytes, bytes -> json.readValue(bytes, Order.class));
    Route<Timestamp, Order> route = Route.of("order", times, orders);
    RdmaClient client =
        rig.connect(
            rig.serve(
                basics()
                    .onRequest(
                        route, time -> Mono.just(new Order("tea", (int) time.getSeconds())))));

    Timestamp time = Timestamp.newBuilder().setSeconds(3).build();
    assertEquals(new Order("tea", 3), client.request(route, time).block(PATIENCE));
  }

  @Test
  void propertiesReachBothTheEndpointAndItsOwnTransport() throws IOException {
    Properties properties =
        properties(
            """
            rrdma.server.maxOpenCallsPerPeer = 1
            rrdma.client.credentials = open sesame
            rrdma.client.clearTextCredentials = true
            rrdma.client.callTimeout = 1 min
            rrdma.client.queueWait = 0s
            rrdma.transport.maxMessageBytes = 1KiB
            another.library = ignored
            """);
    ServerBuilder builder =
        basics().properties(properties).admit((_, given) -> given.equals("open sesame"));
    RdmaServer server = rig.watch(builder.bind(rig.setup.engine().newAddress()).block(PATIENCE));
    RdmaClient client =
        rig.watch(RdmaClient.builder().properties(properties).to(server.address().toString()));

    assertFails(Reason.MESSAGE_TOO_LARGE, false, "1024", client.request(ECHO, "x".repeat(1025)));
    Recorder.of(client.request(NEVER, ""), 1);
    assertFails(Reason.LIMIT_REACHED, false, "maxOpenCallsPerPeer (1)", client.request(ECHO, ""));
  }

  @Test
  void everyBuilderMethodWithAPlainValueIsAPropertyOfTheSameName() {
    assertEquals(names(EndpointSettings.SERVER), setters(ServerBuilder.class));
    assertEquals(names(EndpointSettings.CLIENT), setters(ClientBuilder.class));
  }

  @Test
  void aNonsensicalSettingIsRefusedByName() {
    String address = rig.setup.engine().newAddress();
    assertRefused("rrdma.server.maxOpenCalls", () -> basics().maxOpenCalls(0));
    assertRefused(
        "rrdma.client.callTimeout", () -> RdmaClient.builder().callTimeout(Duration.ofDays(-1)));
    assertRefused(
        "rrdma.server.drainTimeout",
        () -> basics().properties(properties("rrdma.server.drainTimeout=30")));
    assertRefused(
        "rrdma.client.retries",
        () -> RdmaClient.builder().properties(properties("rrdma.client.retries=3")));
    assertRefused(
        "rrdma.transport.window",
        () -> basics().properties(properties("rrdma.transport.window=1")));
    assertRefused(
        "rrdma.client.minBackoff",
        () -> RdmaClient.builder().minBackoff(Duration.ofMinutes(1)).to(address));
    assertRefused(
        "rrdma.client.credentials",
        () -> RdmaClient.builder().credentials("x".repeat(20_000)).to(address));
    assertRefused(
        "rrdma.transport.threading",
        () ->
            RdmaClient.builder()
                .properties(properties("rrdma.transport.threading=caller"))
                .to(address));
    assertRefused(
        "route 'echo'",
        () -> basics().onStream(Route.of(" echo ", Codec.utf8()), _ -> Flux.empty()));
    assertRefused("name is blank", () -> Route.of(" ", Codec.utf8()));
  }

  @Test
  void ownTransportsHaveNonBlockingThreadsThatEndWithTheirEndpoints() {
    Set<Thread> before = loops();
    ServerBuilder builder =
        basics().onRequest(ASK, _ -> Mono.just("" + Schedulers.isInNonBlockingThread()));
    try (RdmaServer server = builder.bind(rig.setup.engine().newAddress()).block(PATIENCE);
        RdmaClient client = RdmaClient.to(server.address().toString())) {
      assertEquals("true", client.request(ASK, "").block(PATIENCE));
      assertThrows(
          RdmaException.class, () -> builder.bind(server.address().toString()).block(PATIENCE));
      int started = Math.min(2, Runtime.getRuntime().availableProcessors());
      assertEquals(before.size() + started, loops().size());
    }
    assertEquals(before, loops());
  }

  @Test
  void aSubscriberOnTheLoopMayBindAndClose() {
    RdmaServer server = rig.watch(basics().bind(rig.setup.engine().newAddress()).block(PATIENCE));
    RdmaClient client = rig.watch(RdmaClient.to(server.address().toString()));
    RdmaServer second =
        client
            .request(ECHO, "")
            .doOnNext(_ -> List.of(client, server).forEach(RdmaEndpoint::close))
            .then(basics().bind(rig.setup.engine().newAddress()))
            .block(PATIENCE);

    client.onClose().and(server.onClose()).block(PATIENCE);
    assertWorks(rig.connect(rig.watch(second)));
  }

  @Test
  void aServerSpreadsItsClientsOverSeveralLoops() {
    rig.serverSide(transport -> transport.loops(2));
    RdmaServer server =
        rig.serve(basics().onRequest(ASK, _ -> Mono.just(Thread.currentThread().getName())));
    assertEquals(
        2,
        Flux.range(0, 4)
            .concatMap(_ -> rig.connect(server).request(ASK, ""))
            .distinct()
            .count()
            .block(PATIENCE));
    assertEquals(4, server.count(CallCounter.CALLS_SERVED));
  }

  @Test
  void countersReachMicrometerAndTheDumpShowsEachConnection() {
    RdmaServer server = rig.serve(basics());
    RdmaClient client =
        rig.connect(RdmaClient.builder().clearTextCredentials(true).credentials("secret"), server);
    MeterRegistry registry = new SimpleMeterRegistry();
    RdmaMetrics.of(server, "end", "server").bindTo(registry);
    RdmaMetrics.of(client, "end", "client").bindTo(registry);
    Recorder.of(client.request(NEVER, ""), 1);
    assertWorks(client);
    assertFails(Reason.UNKNOWN_ROUTE, false, "", client.request(ASK, ""));
    awaitCount(server, CallCounter.OPEN_CALLS, 1);

    assertEquals(
        3, registry.get("rrdma.calls.made").tag("end", "client").functionCounter().count());
    assertEquals(
        1, registry.get("rrdma.calls.failed").tag("end", "client").functionCounter().count());
    assertEquals(
        2, registry.get("rrdma.calls.served").tag("end", "server").functionCounter().count());
    assertEquals(
        1, registry.get("rrdma.calls.refused").tag("end", "server").functionCounter().count());
    assertEquals(1, registry.get("rrdma.open.calls").tag("end", "server").gauge().value());
    assertEquals(
        5,
        registry
            .get("rrdma.transport.messages.received")
            .tag("end", "server")
            .functionCounter()
            .count());
    assertTrue(server.dump().contains("open: 0 calls made, 1 served"), server.dump());
    assertTrue(client.dump().contains("CONNECTED"), client.dump());
    assertFalse((server.dump() + client.dump()).contains("secret"));
  }

  @Test
  @EnabledIfSystemProperty(named = "rrdma.test.blockhound", matches = "true")
  void blockHoundSeesAHandlerThatBlocks() {
    RdmaClient client =
        rig.connect(
            rig.serve(
                basics().onRequest(ASK, _ -> Mono.fromRunnable(() -> LockSupport.parkNanos(1)))));
    client.request(ASK, "").block(PATIENCE);
    Await.until("BlockHound reports", () -> !BlockingWatch.FOUND.isEmpty());
    assertThrows(AssertionError.class, BlockingWatch::assertNone);
  }

  private static Set<String> names(List<Setting<?>> settings) {
    return settings.stream()
        .filter(one -> !TlsSettings.ALL.contains(one))
        .map(Setting::name)
        .collect(Collectors.toSet());
  }

  private static Set<String> setters(Class<?> builder) {
    Set<Class<?>> plain =
        Set.of(int.class, long.class, boolean.class, String.class, Duration.class);
    return Arrays.stream(builder.getMethods())
        .filter(method -> method.getReturnType() == builder && method.getParameterCount() == 1)
        .filter(method -> plain.contains(method.getParameterTypes()[0]))
        .map(Method::getName)
        .collect(Collectors.toSet());
  }

  private static Set<Thread> loops() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().startsWith("rrdma-loop"))
        .collect(Collectors.toSet());
  }

  private static Properties properties(String text) throws IOException {
    Properties properties = new Properties();
    properties.load(new StringReader(text));
    return properties;
  }

  private static void assertRefused(String name, Executable action) {
    String message = assertThrows(IllegalArgumentException.class, action).getMessage();
    assertTrue(message.contains(name), message);
  }
}

package io.rrdma.reactor;

import static io.rrdma.testing.Await.PATIENCE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.rrdma.testing.Await;
import io.rrdma.verbs.RdmaException.Reason;
import java.security.MessageDigest;
import java.security.Principal;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;
import reactor.util.retry.Retry;

/** The code that {@code docs/services.md} and {@code docs/security.md} quote. */
@Tag("host")
class GuideTest extends RigTest {
  static final Route<String, String> GREET = Route.of("greet", Codec.utf8(), Codec.utf8());
  static final Route<Long, Long> COUNT = Route.of("count", Codec.int64(), Codec.int64());
  static final Route<String, String> SHOUT = Route.of("shout", Codec.utf8(), Codec.utf8());
  static final Route<Long, Long> SUM = Route.of("sum", Codec.int64(), Codec.int64());
  static final Route<String, Void> AUDIT = Route.of("audit", Codec.utf8());

  GuideTest() {
    super(Setup.plain());
  }

  @Test
  void theFiveKindsOfCall() {
    String address = rig.setup.engine().newAddress();
    Queue<String> log = new ConcurrentLinkedQueue<>();
    RdmaServer server =
        RdmaServer.builder()
            .onRequest(GREET, name -> Mono.just("hello " + name))
            .onStream(COUNT, n -> Flux.range(1, n.intValue()).map(Long::valueOf))
            .onUpload(SUM, terms -> terms.reduce(0L, Long::sum))
            .onDuplex(SHOUT, lines -> lines.map(line -> line.toUpperCase(Locale.ROOT)))
            .onSend(AUDIT, log::add)
            .bind(address)
            .block();
    rig.watch(server);

    RdmaClient client = RdmaClient.to(server.address().toString());
    Mono<String> greeting = client.request(GREET, "Ada");
    Flux<Long> numbers = client.stream(COUNT, 3L);
    Mono<Long> sum = client.upload(SUM, Flux.just(4L, 5L));
    Flux<String> shouts = client.duplex(SHOUT, Flux.just("a", "b"));
    Mono<Void> taken = client.send(AUDIT, "Ada was here");
    rig.watch(client);

    assertEquals(
        List.of("hello Ada", 1L, 2L, 3L, 9L, "A", "B"),
        Flux.<Object>concat(greeting, numbers, sum, shouts, taken).collectList().block(PATIENCE));
    assertEquals(List.of("Ada was here"), List.copyOf(log));
  }

  @Test
  void aCallThatDidNotRunIsRepeated() {
    String address = rig.vacantAddress();
    RdmaClient client = rig.connect(RdmaClient.builder(), address);
    Retry ifNotRun =
        Retry.backoff(20, Duration.ofMillis(10))
            .filter(error -> error instanceof CallException call && !call.mayHaveRun());
    Mono<String> greeting = client.request(GREET, "Ada").retryWhen(ifNotRun);

    Recorder<String> call = Recorder.of(greeting, 1);
    Await.until("it fails", () -> client.count(CallCounter.CALLS_FAILED) > 0);
    rig.serve(RdmaServer.builder().onRequest(GREET, Mono::just), address);
    call.awaitEnd();
    assertEquals(List.of("Ada"), List.copyOf(call.values));
  }

  @Test
  void interceptorsCheckMetadataAndMoveHandlersOffTheLoop() {
    ServerInterceptor requireUser =
        (call, next) ->
            call.metadata().containsKey("user")
                ? next
                : Mono.error(new CallException(401, "Say who you are"));
    ClientInterceptor asAda = (_, options, next) -> next.apply(options.withMetadata("user", "Ada"));
    ServerInterceptor offTheLoop = (_, next) -> next.subscribeOn(Schedulers.boundedElastic());
    RdmaServer server =
        rig.serve(
            RdmaServer.builder()
                .intercept(requireUser)
                .intercept(offTheLoop)
                .onRequest(GREET, _ -> Mono.just("" + Schedulers.isInNonBlockingThread())));

    Rig.assertFails(Reason.HANDLER_FAILED, false, "who", rig.connect(server).request(GREET, ""));
    RdmaClient client = rig.connect(RdmaClient.builder().intercept(asAda), server);
    assertEquals("false", client.request(GREET, "").block(PATIENCE));
  }

  @Test
  void aTokenAdmitsAClient() {
    byte[] token = "sesame".getBytes(UTF_8);
    ServerBuilder builder = Rig.basics();
    builder.admit((_, given) -> MessageDigest.isEqual(given.getBytes(UTF_8), token));
    RdmaServer server = rig.serve(builder);

    Rig.assertWorks(rig.connect(RdmaClient.builder().credentials("sesame"), server));
    Rig.assertFails(Reason.REJECTED, false, "", rig.connect(server).request(Rig.ECHO, ""));
  }

  @Test
  void admissionSaysWhoAClientIs() {
    Map<String, Principal> usersByToken = Map.of("sesame", () -> "Ada");
    ServerBuilder builder = RdmaServer.builder();
    builder.admit(peer -> Optional.ofNullable(usersByToken.get(peer.credentials())));
    builder.onRequest(GREET, (_, call) -> Mono.just(call.peer().identity().get().getName()));

    RdmaClient client = rig.connect(RdmaClient.builder().credentials("sesame"), rig.serve(builder));
    assertEquals("Ada", client.request(GREET, "").block(PATIENCE));
  }

  @Test
  void aReplyHasMetadata() {
    ServerBuilder builder = RdmaServer.builder();
    builder.onRequest(
        GREET,
        (name, call) -> {
          call.putReplyMetadata("language", "en");
          return Mono.just("hello " + name);
        });
    RdmaClient client = rig.connect(rig.serve(builder));

    Map<String, String> about = new ConcurrentHashMap<>();
    Mono<String> greeting = client.onReplyMetadata(about::putAll).request(GREET, "Ada");
    assertEquals("hello Ada", greeting.block(PATIENCE));
    assertEquals(Map.of("language", "en"), about);
  }

  @Test
  void balancing() {
    ServerBuilder builder = RdmaServer.builder().onRequest(GREET, Mono::just);
    List<String> replicas = ReplicasTest.addressesOf(rig.serve(builder), rig.serve(builder));
    String addresses = String.join(",", replicas);
    Flux<List<String>> lists = Flux.just(replicas);

    RdmaClient fixed = RdmaClient.builder().balance(true).to(addresses);
    RdmaClient discovering = RdmaClient.builder().to(lists);
    for (RdmaClient client : List.of(rig.watch(fixed), rig.watch(discovering))) {
      assertEquals("Ada", client.request(GREET, "Ada").block(PATIENCE));
      ReplicasTest.awaitReady(client, 2);
    }
  }

  @Test
  void aWatchFollowsARestart() {
    Route<String, String> watch = Route.of("watch", Codec.utf8(), Codec.utf8());
    Sinks.Many<String> latest = Sinks.many().replay().latestOrDefault("first");
    Flux<String> changes = latest.asFlux();
    ServerBuilder builder = RdmaServer.builder();
    builder.onStream(watch, (_, call) -> changes.takeUntilOther(call.onDrain()));
    RdmaServer server = rig.serve(builder);
    RdmaClient client = rig.connect(server);
    Flux<String> forEver = client.stream(watch, "").repeat();

    Recorder<String> seen = Recorder.of(forEver, 9);
    seen.awaitValues(1);
    server.drain().block(PATIENCE);
    latest.tryEmitNext("second").orThrow();
    rig.serve(builder, server.address().toString());
    seen.awaitValues(2);
    assertEquals(List.of("first", "second"), List.copyOf(seen.values));
  }
}

package io.rrdma.reactor;

import static io.rrdma.reactor.Rig.ECHO;
import static io.rrdma.reactor.Rig.assertFails;
import static io.rrdma.reactor.Rig.basics;
import static io.rrdma.testing.Await.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.security.Principal;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Who makes a call, whether it gets to run, and until when. */
class CallerAndHandlerTest extends RigTest {
  private static final Route<String, String> ASK = Route.of("ask", Codec.utf8(), Codec.utf8());

  private record User(String getName) implements Principal {}

  CallerAndHandlerTest() {
    super(Setup.plain());
  }

  @Test
  void admissionAttachesAnIdentityThatABlockingHandlerSees() {
    RdmaServer server =
        rig.serve(
            basics()
                .admit((_, given) -> !given.equals("banned"))
                .admit(
                    peer ->
                        Optional.of(peer.credentials())
                            .filter(text -> text.charAt(0) != '?')
                            .map(User::new))
                .onRequest(
                    ASK,
                    Routes.blocking(
                        (_, call) ->
                            call.peer().identity().orElseThrow()
                                + " "
                                + Schedulers.isInNonBlockingThread())));

    RdmaClient ada =
        rig.connect(RdmaClient.builder().clearTextCredentials(true).credentials("ada"), server);
    assertEquals(new User("ada") + " false", ada.request(ASK, "").block(PATIENCE));
    assertEquals(Optional.empty(), ada.connect().block(PATIENCE).identity());
    for (String unwelcome : List.of("banned", "?")) {
      RdmaClient client =
          rig.connect(
              RdmaClient.builder().clearTextCredentials(true).credentials(unwelcome), server);
      assertFails(Reason.REJECTED, false, "does not admit", client.request(ECHO, ""));
    }
    assertLogged(Reason.REJECTED, false, "IndexOutOfBounds", rig.connect(server).request(ECHO, ""));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aCallThatTheHookMakesIsSentOnlyIfItAdmits(boolean admits) {
    CompletableFuture<Recorder<String>> asked = new CompletableFuture<>();
    RdmaServer server =
        rig.serve(
            basics()
                .admit(
                    peer -> {
                      asked.complete(Recorder.of(peer.request(ASK, "early"), 1));
                      return Optional.of(new User("")).filter(_ -> admits);
                    }));
    Routes routes = new Routes().onRequest(ASK, Mono::just);
    RdmaClient client = rig.connect(RdmaClient.builder().routes(routes), server);

    assertEquals(admits, Recorder.of(client.connect(), 1).awaitEnd() == null);
    assertEquals(admits, asked.join().awaitEnd() == null);
    assertEquals(admits ? 1 : 0, client.count(CallCounter.CALLS_SERVED));
  }

  @Test
  void anInterceptorsErrorSaysWhetherTheHandlerRan() {
    CallException no = new CallException(403, "no", Map.of("k", "v"));
    ServerInterceptor server =
        (call, next) ->
            switch (call.metadata().getOrDefault("server", "")) {
              case "throws" -> throw no;
              case "before" -> Mono.error(no).subscribeOn(Schedulers.parallel());
              case "after" -> next.then(Mono.error(no));
              default -> next;
            };
    ClientInterceptor own =
        (_, options, next) ->
            switch (options.metadata().getOrDefault("client", "")) {
              case "throws" -> throw no;
              case "before" -> Mono.error(no).thenMany(next.apply(options));
              case "after" -> next.apply(options).then(Mono.error(no));
              default -> next.apply(options);
            };
    RdmaClient client =
        rig.connect(RdmaClient.builder().intercept(own), rig.serve(basics().intercept(server)));

    for (String end : List.of("server", "client")) {
      for (String when : List.of("throws", "before", "after")) {
        Mono<String> call = client.withMetadata(end, when).request(ECHO, "");
        CallException error = assertFails(Reason.HANDLER_FAILED, when.equals("after"), "no", call);
        assertEquals(403, error.status());
        assertEquals(Map.of("k", "v"), error.metadata());
      }
    }
  }

  @Test
  void aHandlerThatWasSaidNotToHaveRunCannotBeStartedLater() {
    CompletableFuture<Flux<Object>> kept = new CompletableFuture<>();
    AtomicInteger runs = new AtomicInteger();
    RdmaServer server =
        rig.serve(
            basics()
                .onRequest(ASK, _ -> Mono.just("" + runs.incrementAndGet()))
                .intercept(
                    (_, next) -> {
                      kept.complete(next);
                      return Mono.error(new CallException(429, "later"));
                    }));

    assertFails(Reason.HANDLER_FAILED, false, "later", rig.connect(server).request(ASK, ""));
    assertThrows(RdmaException.class, () -> kept.join().blockLast(PATIENCE));
    assertEquals(0, runs.get());
  }

  @Test
  void aCallOptsOutOfTheClientsTimeoutAndOfAnInheritedDeadline() {
    RdmaServer clock =
        rig.serve(
            basics()
                .onRequest(
                    ASK,
                    (_, call) ->
                        Mono.just(
                            call.timeLeft().map(left -> left.toDays() + " days").orElse("none"))));
    RdmaClient inner = rig.connect(RdmaClient.builder().callTimeout(Duration.ofHours(60)), clock);
    Map<String, Caller> callers =
        Map.of(
            "plain", inner,
            "free", inner.withoutTimeout().withMetadata("k", "v"),
            "own", inner.withoutTimeout().withTimeout(Duration.ofHours(108)));
    Caller outer =
        rig.connect(rig.serve(basics().onRequest(ASK, how -> callers.get(how).request(ASK, ""))))
            .withTimeout(Duration.ofHours(36));

    assertEquals("2 days", inner.request(ASK, "").block(PATIENCE));
    assertEquals("none", inner.withoutTimeout().request(ASK, "").block(PATIENCE));
    assertEquals("1 days", outer.request(ASK, "plain").block(PATIENCE));
    assertEquals("none", outer.request(ASK, "free").block(PATIENCE));
    assertEquals("4 days", outer.request(ASK, "own").block(PATIENCE));
  }
}

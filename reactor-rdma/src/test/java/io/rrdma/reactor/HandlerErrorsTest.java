package io.rrdma.reactor;

import static io.rrdma.reactor.Rig.COUNT;
import static io.rrdma.reactor.Rig.ECHO;
import static io.rrdma.reactor.Rig.assertFails;
import static io.rrdma.reactor.Rig.assertWorks;
import static io.rrdma.reactor.Rig.basics;
import static io.rrdma.testing.Await.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.reactor.session.Probe;
import io.rrdma.testing.CapturedLog;
import io.rrdma.transport.Connection;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** What a caller learns of an error at the other end, and that it always learns of one. */
class HandlerErrorsTest extends RigTest {
  private static final Route<String, String> WORK = Route.of("work", Codec.utf8(), Codec.utf8());

  private final RuntimeException secret = new IllegalStateException("password");
  private final Error fatal = new NoClassDefFoundError("password");

  HandlerErrorsTest() {
    super(Setup.plain());
  }

  @Test
  void aHandlersOrAnInterceptorsExceptionStaysInTheLog() {
    for (boolean ran : List.of(true, false)) {
      ServerBuilder builder =
          ran
              ? basics().onRequest(WORK, _ -> Mono.<String>error(secret))
              : basics().onRequest(WORK, Mono::just).intercept((_, _) -> Mono.error(secret));
      log.records.clear();
      RdmaClient client = rig.connect(rig.serve(builder));
      assertConcealed(secret, Reason.HANDLER_FAILED, ran, client.request(WORK, ""));
    }
  }

  @Test
  void aCodecsExceptionStaysInTheLog() {
    Codec<String> broken = Codec.of(_ -> thrown(secret), _ -> thrown(secret));
    RdmaClient client =
        rig.connect(
            rig.serve(
                RdmaServer.builder()
                    .onRequest(Route.of("work", broken, Codec.utf8()), Mono::just)
                    .onRequest(Route.of("echo", Codec.utf8(), broken), Mono::just)));
    assertConcealed(secret, Reason.CODEC_FAILED, false, client.request(WORK, ""));
    assertConcealed(secret, Reason.CODEC_FAILED, true, client.request(ECHO, ""));
  }

  @Test
  void theAdmissionHookTellsOnlyWhatItMeansToTell() {
    RdmaServer server =
        rig.serve(
            basics()
                .admit(
                    (_, token) ->
                        thrown(token.isEmpty() ? secret : new CallException(401, "old"))));
    assertConcealed(secret, Reason.REJECTED, false, rig.connect(server).request(ECHO, ""));
    RdmaClient expired =
        rig.connect(RdmaClient.builder().clearTextCredentials(true).credentials("x"), server);
    assertFails(Reason.REJECTED, false, "old", expired.request(ECHO, ""));
  }

  @Test
  void aDownstreamCallsStatusAndTextDoNotPassThrough() {
    RdmaClient backend =
        rig.connect(
            rig.serve(
                basics().onRequest(WORK, _ -> Mono.error(new CallException(401, "password")))));
    RdmaClient client =
        rig.connect(rig.serve(basics().onRequest(WORK, text -> backend.request(WORK, text))));
    CallException told = assertFails(Reason.HANDLER_FAILED, true, "", client.request(WORK, ""));
    assertEquals(0, told.status());
    assertFalse(told.getMessage().contains("password"), told.getMessage());
    assertEquals(401, ((CallException) log.errorNamedIn(told.getMessage())).status());
  }

  @Test
  void theErrorOfACallersRequestsStaysWithTheCaller() {
    CompletableFuture<Throwable> seen = new CompletableFuture<>();
    RdmaClient client =
        rig.connect(rig.serve(basics().onDuplex(WORK, in -> in.doOnError(seen::complete))));
    Recorder<String> call = Recorder.of(client.duplex(WORK, Flux.error(secret)), 1);
    assertSame(secret, call.awaitEnd());
    String told = Mono.fromFuture(seen).block(PATIENCE).getMessage();
    assertFalse(told.contains("password"), told);
    assertSame(secret, log.errorNamedIn(told));
  }

  @Test
  void aFatalErrorOffTheLoopFailsItsCall() {
    RdmaClient backend = rig.connect(rig.serve(basics()));
    List<Function<String, Mono<String>>> handlers =
        List.of(
            Routes.blocking(_ -> thrown(fatal)),
            _ -> Mono.<String>fromCallable(() -> thrown(fatal)).subscribeOn(Schedulers.parallel()),
            _ -> Mono.delay(Duration.ofMillis(1)).map(_ -> thrown(fatal)),
            text -> backend.request(ECHO, text).map(_ -> thrown(fatal)));
    for (Function<String, Mono<String>> handler : handlers) {
      log.records.clear();
      RdmaClient client = rig.connect(rig.serve(basics().onRequest(WORK, handler)));
      assertConcealed(fatal, Reason.HANDLER_FAILED, true, client.request(WORK, ""));
      assertWorks(client);
    }
  }

  @Test
  void aFatalErrorBehindAnInterceptorFailsItsCallOnAnyThread() {
    List<ServerInterceptor> interceptors =
        List.of(
            (_, next) -> next.subscribeOn(Schedulers.boundedElastic()),
            (_, next) -> Mono.create(sink -> new Thread(sink::success).start()).thenMany(next));
    for (ServerInterceptor interceptor : interceptors) {
      log.records.clear();
      RdmaClient client =
          rig.connect(
              rig.serve(
                  RdmaServer.builder()
                      .intercept(interceptor)
                      .onRequest(WORK, (String _) -> thrown(fatal))
                      .onStream(
                          COUNT,
                          _ -> Flux.range(0, 99).hide().map(i -> i < 50 ? 0L : thrown(fatal)))));
      assertConcealed(fatal, Reason.HANDLER_FAILED, true, client.request(WORK, ""));
      assertConcealed(fatal, Reason.HANDLER_FAILED, true, client.stream(COUNT, 0L));
    }
  }

  @Test
  void aLoopThatCannotGoOnFailsOnCloseAtEitherEnd() {
    RdmaServer server = basics().bind(rig.setup.engine().newAddress()).block(PATIENCE);
    try (server;
        RdmaClient client = RdmaClient.to(server.address().toString());
        CapturedLog _ = new CapturedLog(Connection.class)) {
      assertWorks(client);
      List<Connection> connections =
          List.<RdmaEndpoint>of(server, client).stream()
              .map(end -> Probe.session(end).connection())
              .toList();
      connections.forEach(BrokenLoops::breakLoopOf);
      for (RdmaEndpoint end : List.of(server, client)) {
        RdmaException cause =
            assertThrows(RdmaException.class, () -> end.onClose().block(PATIENCE));
        assertTrue(cause.getMessage().contains("made up"), cause.getMessage());
      }
    }
  }

  private void assertConcealed(Throwable error, Reason reason, boolean ran, Publisher<?> call) {
    String told = assertFails(reason, ran, "see error", call).getMessage();
    assertFalse(told.contains("password") || told.contains(error.getClass().getSimpleName()), told);
    assertSame(error, log.errorNamedIn(told));
  }

  @SuppressWarnings("TypeParameterUnusedInFormals")
  private static <T> T thrown(Throwable error) {
    if (error instanceof Error serious) {
      throw serious;
    }
    throw (RuntimeException) error;
  }
}

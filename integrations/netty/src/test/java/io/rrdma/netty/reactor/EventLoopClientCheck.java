package io.rrdma.netty.reactor;

import static io.rrdma.testing.Await.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.netty.channel.EventLoop;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.rrdma.netty.RdmaIoHandler;
import io.rrdma.reactor.CallCounter;
import io.rrdma.reactor.CallException;
import io.rrdma.reactor.Codec;
import io.rrdma.reactor.RdmaClient;
import io.rrdma.reactor.RdmaServer;
import io.rrdma.reactor.Route;
import io.rrdma.reactor.Routes;
import io.rrdma.testing.Await;
import io.rrdma.testing.TestEngine;
import io.rrdma.transport.Counter;
import io.rrdma.verbs.RdmaException.Reason;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;
import reactor.netty.http.client.HttpClient;
import reactor.netty.http.server.HttpServer;

/** A Reactor RDMA client on Netty's event loops. */
@ParameterizedClass(name = "{0}")
@ValueSource(strings = {"shm", "iwarp"})
class EventLoopClientCheck {
  private static final int LOOPS = 3;
  private static final Route<String, String> ECHO = Route.of("echo", Codec.utf8(), Codec.utf8());
  private static final Route<String, String> SLOW = Route.of("slow", Codec.utf8(), Codec.utf8());

  private final RdmaLoopResources loops = RdmaLoopResources.create(LOOPS, _ -> {});
  private final CompletableFuture<String> slowReply = new CompletableFuture<>();
  private final Queue<String> served = new ConcurrentLinkedQueue<>();
  private final RdmaServer server;
  private final RdmaClient client;

  EventLoopClientCheck(String engine) {
    Routes routes =
        new Routes()
            .onRequest(ECHO, word -> Mono.just(word).doOnNext(served::add))
            .onRequest(SLOW, _ -> Mono.fromFuture(slowReply, true));
    String address = TestEngine.parse(engine).newAddress();
    server = RdmaServer.builder().routes(routes).bind(address).block(PATIENCE);
    client = RdmaClient.builder().onLoopsOf(loops.transports()).to(server.address().toString());
  }

  @AfterEach
  void close() {
    try (server;
        loops) {
      client.close();
      client.onClose().block(PATIENCE);
    }
  }

  @Test
  void aHandlersCallAndItsReplyStayOnWhicheverLoopItHas() {
    Set<Thread> handlers = ConcurrentHashMap.newKeySet();
    HttpClient http =
        serve(
            () -> {
              Thread own = Thread.currentThread();
              handlers.add(own);
              long before = client.count(CallCounter.CALLS_MADE);
              var reply = client.request(ECHO, "").map(_ -> Thread.currentThread()).toFuture();
              boolean madeHere = client.count(CallCounter.CALLS_MADE) == before + 1;
              return Mono.fromFuture(reply).map(at -> madeHere + " " + own.equals(at));
            });
    for (int i = 0; i < 4 * LOOPS; i++) {
      assertEquals("true true", get(http));
    }
    assertEquals(LOOPS, handlers.size());
    assertEquals(LOOPS, client.transport().count(Counter.CONNECTIONS));
  }

  @Test
  void callsFromAnotherThreadKeepTheirOrderOnOneConnection() {
    List<String> words = Flux.range(0, 1000).map(String::valueOf).collectList().block();
    var replies = words.stream().map(word -> client.request(ECHO, word).toFuture()).toList();
    replies.forEach(CompletableFuture::join);
    assertEquals(words, List.copyOf(served));
    assertEquals(1, client.transport().count(Counter.CONNECTIONS));
  }

  @Test
  void aDeadlineWakesTheLoopForWhatItsSubscriberLeavesNetty() {
    EventLoop loop = loops.onServer(true).next();
    var later = new CompletableFuture<Reason>();
    loop.execute(
        () ->
            client
                .withTimeout(Duration.ofMillis(100))
                .request(SLOW, "")
                .subscribe(
                    null,
                    error -> {
                      Runnable tell = () -> later.complete(((CallException) error).reason());
                      var _ = loop.schedule(tell, 1, TimeUnit.MILLISECONDS);
                    }));
    assertEquals(Reason.TIMED_OUT, later.join());
  }

  @Test
  void blockOnALoopFailsAndSaysWhy() {
    assertRefused(loops.onServer(true).next(), () -> client.request(ECHO, "").block());
    assertRefused(loops.onServer(true).next(), () -> client.connect().block());
  }

  @Test
  void onNettysPlainThreadsBlockFailsTooAndCloseDoesNotWait() throws Exception {
    var plain = new MultiThreadIoEventLoopGroup(1, RdmaIoHandler.newFactory());
    EventLoop loop = plain.next();
    try (RdmaClient other =
        RdmaClient.builder()
            .onLoopsOf(List.of(RdmaIoHandler.transportOf(loop)))
            .to(server.address().toString())) {
      assertEquals("hello", other.request(ECHO, "hello").block(PATIENCE));
      assertRefused(loop, () -> other.request(ECHO, "").block());
      loop.submit(other::close).get();
      other.onClose().block(PATIENCE);
    } finally {
      plain.shutdownGracefully(0, 1, TimeUnit.SECONDS).sync();
    }
  }

  @Test
  void aDrainFinishesTheCallsOfEveryLoopAndLeavesTheLoopsRunning() {
    List<CompletableFuture<String>> replies = callSlowlyOnEachLoop();
    var drained = client.drain().toFuture();
    slowReply.complete("finished");
    replies.forEach(reply -> assertEquals("finished", reply.join()));
    drained.join();
    assertEquals("up", get(serve(() -> Mono.just("up"))));
  }

  @Test
  void loopsThatEndFirstFailTheOpenCallsAndLaterOnes() {
    List<CompletableFuture<String>> replies = callSlowlyOnEachLoop();
    loops.close();
    for (CompletableFuture<String> reply : replies) {
      assertInstanceOf(
          CallException.class, assertThrows(ExecutionException.class, reply::get).getCause());
    }
    var late = assertThrows(CallException.class, () -> client.request(ECHO, "").block(PATIENCE));
    assertEquals(Reason.CLOSED, late.reason());
  }

  private List<CompletableFuture<String>> callSlowlyOnEachLoop() {
    Queue<CompletableFuture<String>> replies = new ConcurrentLinkedQueue<>();
    loops
        .onServer(true)
        .forEach(loop -> loop.execute(() -> replies.add(client.request(SLOW, "").toFuture())));
    Await.until(
        "the calls are open",
        () -> replies.size() == LOOPS && server.count(CallCounter.CALLS_SERVED) == LOOPS);
    return List.copyOf(replies);
  }

  private HttpClient serve(Supplier<Mono<String>> handler) {
    DisposableServer web =
        HttpServer.create()
            .runOn(loops)
            .host("127.0.0.1")
            .handle((_, out) -> out.sendString(handler.get()))
            .bindNow();
    return HttpClient.newConnection().runOn(loops).remoteAddress(web::address);
  }

  private static String get(HttpClient http) {
    return http.get().uri("/").responseContent().aggregate().asString().block(PATIENCE);
  }

  private static void assertRefused(EventLoop loop, Callable<?> blocking) {
    Throwable cause = assertThrows(ExecutionException.class, loop.submit(blocking)::get).getCause();
    assertInstanceOf(IllegalStateException.class, cause);
    assertTrue(cause.getMessage().contains("block()"), cause::toString);
  }
}

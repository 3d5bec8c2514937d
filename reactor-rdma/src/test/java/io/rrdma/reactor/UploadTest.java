package io.rrdma.reactor;

import static io.rrdma.reactor.RawPeer.SETUP;
import static io.rrdma.reactor.RawPeer.frame;
import static io.rrdma.reactor.RawPeer.id;
import static io.rrdma.reactor.RawPeer.int64;
import static io.rrdma.reactor.Rig.COUNT;
import static io.rrdma.reactor.Rig.assertFails;
import static io.rrdma.reactor.Rig.awaitCount;
import static io.rrdma.reactor.Rig.basics;
import static io.rrdma.testing.Await.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;

import io.rrdma.testing.Await;
import io.rrdma.verbs.RdmaException.Reason;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

class UploadTest extends RigTest {
  private static final Route<Long, Long> SUM = Route.of("sum", Codec.int64(), Codec.int64());

  UploadTest() {
    super(Setup.plain().tightened());
  }

  @Test
  void manyRequestsGetOneReplyOrNone() {
    RdmaClient client =
        rig.connect(rig.serve(basics().onUpload(SUM, all -> all.reduce(Long::sum))));
    assertEquals(499_500, client.upload(SUM, numbers(1000)).block(PATIENCE));
    assertNull(client.upload(SUM, Flux.empty()).block(PATIENCE));
    awaitCount(client, CallCounter.OPEN_CALLS, 0);
  }

  @Test
  void requestsFollowTheHandlersDemandAndAnEarlyReplyCancelsThem() {
    RdmaClient client =
        rig.connect(rig.serve(basics().onUpload(SUM, all -> all.take(3).reduce(Long::sum))));
    AtomicInteger asked = new AtomicInteger();
    CompletableFuture<Void> cancelled = new CompletableFuture<>();
    Flux<Long> requests =
        numbers(1000)
            .hide()
            .doOnNext(_ -> asked.incrementAndGet())
            .doOnCancel(() -> cancelled.complete(null))
            .hide();

    assertEquals(3, client.upload(SUM, requests).block(PATIENCE));
    Await.until("the requests are cancelled", cancelled::isDone);
    assertEquals(3, asked.get());
  }

  @Test
  void anUploadThatFailsOrIsCancelledNeverLooksCompleteToItsHandler() {
    Queue<String> ends = new ConcurrentLinkedQueue<>();
    RdmaServer server =
        rig.serve(
            basics()
                .onUpload(
                    SUM,
                    all ->
                        all.count()
                            .doOnSuccess(_ -> ends.add("whole"))
                            .doFinally(_ -> ends.add("end"))));
    RdmaClient client = rig.connect(server);
    IllegalStateException broken = new IllegalStateException();

    Mono<Long> failing = client.upload(SUM, numbers(2).concatWith(Mono.error(broken)));
    assertSame(broken, Recorder.of(failing, 1).awaitEnd());
    Await.until("the handler ends", () -> ends.size() == 1);
    Recorder<Long> given = Recorder.of(client.upload(SUM, numbers(2).concatWith(Mono.never())), 1);
    awaitCount(server, CallCounter.CALLS_SERVED, 2);
    given.cancel();
    Await.until("the handler ends again", () -> ends.size() == 2);
    assertEquals(List.of("end", "end"), List.copyOf(ends));
  }

  @Test
  void aBlockingHandlerTakesAnUploadThroughInterceptors() {
    RdmaServer server =
        rig.serve(
            basics()
                .intercept((_, next) -> next)
                .onUpload(
                    SUM,
                    Routes.blocking(
                        (all, call) -> all.count().block(PATIENCE) + call.metadata().size())));
    ClientInterceptor tagging = (_, options, next) -> next.apply(options.withMetadata("k", "v"));
    RdmaClient client = rig.connect(RdmaClient.builder().intercept(tagging), server);
    assertEquals(601, client.upload(SUM, numbers(600)).block(PATIENCE));
  }

  @Test
  void theWrongKindOfCallIsNamed() {
    Route<Long, Long> both = Route.of("both", Codec.int64(), Codec.int64());
    RdmaClient client =
        rig.connect(rig.serve(basics().onUpload(SUM, Flux::count).onDuplex(both, all -> all)));

    assertFails(Reason.UNKNOWN_ROUTE, false, "upload, not as request", client.request(SUM, 1L));
    assertFails(Reason.UNKNOWN_ROUTE, false, "as stream", client.upload(COUNT, numbers(1)));
    assertFails(
        Reason.HANDLER_FAILED, true, "more than one reply", client.upload(both, numbers(9)));
    assertEquals(0, client.upload(both, numbers(1)).block(PATIENCE));
  }

  @Test
  void aVersionOneClientUploadsWithADuplexCall() {
    RdmaServer server = rig.serve(basics().onUpload(SUM, all -> all.take(2).reduce(Long::sum)));
    RawPeer client = new RawPeer();
    rig.clientSide().connect(server.address().toString(), client);
    client.send(0, SETUP).take();

    client.send(1, "03" + id(SUM) + int64(0)).send(1, "08" + int64(1));
    assertEquals(frame(1, "08" + int64(2)), client.take());
    client.send(1, "04" + int64(3)).send(1, "04" + int64(4));
    assertEquals(frame(1, "04" + int64(7)), client.take());
    assertEquals(frame(1, "06"), client.take());
  }

  @Test
  void aVersionOneServerSeesADuplexCall() {
    RawPeer server = new RawPeer();
    String address =
        rig.serverSide().listen(rig.setup.engine().newAddress(), server).address().toString();
    RdmaClient client = rig.connect(RdmaClient.builder(), address);
    Recorder<Long> sum = Recorder.of(client.upload(SUM, numbers(1)), 1);
    server.take();

    assertEquals(frame(1, "03" + id(SUM) + int64(2)), server.send(0, SETUP).take());
    assertEquals(frame(1, "04" + int64(0)), server.send(1, "08" + int64(5)).take());
    assertEquals(frame(1, "06"), server.take());
    server.send(1, "04" + int64(9)).send(1, "06");
    assertNull(sum.awaitEnd());
    assertEquals(List.of(9L), List.copyOf(sum.values));
  }

  private static Flux<Long> numbers(int count) {
    return Flux.range(0, count).map(Long::valueOf);
  }
}

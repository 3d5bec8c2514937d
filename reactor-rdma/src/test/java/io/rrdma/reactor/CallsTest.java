package io.rrdma.reactor;

import static io.rrdma.reactor.Rig.COUNT;
import static io.rrdma.reactor.Rig.ECHO;
import static io.rrdma.reactor.Rig.MIRROR;
import static io.rrdma.reactor.Rig.assertWorks;
import static io.rrdma.reactor.Rig.awaitCount;
import static io.rrdma.reactor.Rig.basics;
import static io.rrdma.testing.Await.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Await;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

@ParameterizedClass
@MethodSource("io.rrdma.reactor.Setup#all")
class CallsTest extends RigTest {
  private static final Route<String, String> TEXT = Route.of("text", Codec.utf8(), Codec.utf8());
  private static final Route<Long, Long> NUMBERS =
      Route.of("numbers", Codec.int64(), Codec.int64());
  private static final Route<byte[], byte[]> BLOBS =
      Route.of("blobs", Codec.bytes(), Codec.bytes());

  CallsTest(Setup setup) {
    super(setup);
  }

  @Test
  void theFourKindsOfCallWork() {
    Route<String, Void> audit = Route.of("audit", Codec.utf8());
    Route<String, String> empty = Route.of("empty", Codec.utf8(), Codec.utf8());
    List<String> log = new CopyOnWriteArrayList<>();
    RdmaServer server =
        rig.serve(
            basics()
                .onRequest(empty, _ -> Mono.<String>empty().hide())
                .onDuplex(TEXT, lines -> lines.map(line -> line.toUpperCase(Locale.ROOT)))
                .onSend(audit, entry -> log.add(entry)));
    RdmaClient client = rig.connect(server);

    assertEquals("Zoë 🙂", client.request(ECHO, "Zoë 🙂").block(PATIENCE));
    assertNull(client.request(empty, "").block(PATIENCE));
    assertEquals(List.of(0L, 1L, 2L), client.stream(COUNT, 3L).collectList().block(PATIENCE));
    assertEquals(List.of(), client.stream(COUNT, 0L).collectList().block(PATIENCE));
    assertEquals(
        List.of("A", "B"), client.duplex(TEXT, Flux.just("a", "b")).collectList().block(PATIENCE));
    client.send(audit, "entry").block(PATIENCE);
    assertEquals(List.of("entry"), log);
    awaitCount(server, CallCounter.OPEN_CALLS, 0);
    awaitCount(client, CallCounter.OPEN_CALLS, 0);
  }

  @Test
  void messagesOfEverySizeAroundABuffersArriveWhole() {
    RdmaClient client = rig.connect(rig.serve(basics().onDuplex(BLOBS, blobs -> blobs)));
    int buffer = rig.setup.tight() ? 256 : 8192;
    List<byte[]> messages =
        IntStream.concat(
                IntStream.of(0, 1, 2 * buffer, 20 * buffer + 1),
                IntStream.range(buffer - 48, buffer + 4))
            .mapToObj(CallsTest::random)
            .toList();

    List<byte[]> replies =
        Flux.fromIterable(messages)
            .flatMapSequential(message -> client.request(MIRROR, message))
            .collectList()
            .block(PATIENCE);
    assertArrayEquals(messages.toArray(), replies.toArray());
    replies = client.duplex(BLOBS, Flux.fromIterable(messages)).collectList().block(PATIENCE);
    assertArrayEquals(messages.toArray(), replies.toArray());
  }

  @Test
  void eightThreadsEachGetTheirOwnAnswers() {
    RdmaClient client = rig.connect(rig.serve(basics()));
    try (ExecutorService threads = Executors.newFixedThreadPool(8)) {
      IntStream.range(0, 8)
          .mapToObj(
              thread ->
                  CompletableFuture.runAsync(
                      () -> {
                        for (int i = 0; i < 40; i++) {
                          String text = thread + "/" + i;
                          assertEquals(text, client.request(ECHO, text).block(PATIENCE));
                        }
                      },
                      threads))
          .toList()
          .forEach(CompletableFuture::join);
    }
  }

  @Test
  void aStalledStreamProducesOnlyItsDemandAndHoldsUpNoOtherCall() {
    AtomicLong produced = new AtomicLong();
    AtomicBoolean cancelled = new AtomicBoolean();
    Flux<Long> endless =
        Flux.<Long>generate(sink -> sink.next(produced.getAndIncrement()))
            .doOnCancel(() -> cancelled.set(true));
    RdmaServer server = rig.serve(basics().onStream(NUMBERS, _ -> endless));
    RdmaClient client = rig.connect(server);

    Recorder<Long> stalled = Recorder.of(client.stream(NUMBERS, 0L), 5);
    stalled.awaitValues(5);
    assertEquals(1000, client.stream(COUNT, 1000L).count().block(PATIENCE));
    assertEquals(5, produced.get());
    assertEquals(0, server.count(CallCounter.BUFFERED_BYTES));

    stalled.request(2);
    stalled.awaitValues(7);
    stalled.cancel();
    Await.until("the source is cancelled", cancelled::get);
    assertEquals(LongStream.range(0, 7).boxed().toList(), List.copyOf(stalled.values));
    assertEquals(7, produced.get());
  }

  @Test
  void bothEndsSendFlatOutFromEveryKindOfSource() {
    RdmaClient client = rig.connect(rig.serve(basics().onDuplex(NUMBERS, numbers -> numbers)));
    Flux<Long> numbers = Flux.range(0, 1500).map(Long::valueOf);
    List<Long> expected = numbers.collectList().block();

    List<List<Long>> results =
        Flux.just(
                client.duplex(NUMBERS, numbers),
                client.duplex(NUMBERS, numbers.hide()),
                client.duplex(NUMBERS, numbers.subscribeOn(Schedulers.parallel())),
                client.duplex(NUMBERS, numbers).publishOn(Schedulers.parallel(), 64),
                client.stream(COUNT, 1500L))
            .flatMap(Flux::collectList)
            .collectList()
            .block(PATIENCE);
    assertEquals(5, results.size());
    results.forEach(result -> assertEquals(expected, result));
  }

  @Test
  void endlessStreamsShareTheConnectionWithEachOtherAndWithRequests() {
    RdmaClient client =
        rig.connect(
            rig.serve(basics().onStream(BLOBS, blob -> Flux.generate(sink -> sink.next(blob)))));
    List<AtomicLong> counts = List.of(new AtomicLong(), new AtomicLong(), new AtomicLong());
    var streams =
        Flux.range(0, 3)
            .flatMap(
                i ->
                    client.stream(BLOBS, random(i == 0 ? 20_000 : 100))
                        .doOnNext(_ -> counts.get(i).incrementAndGet())
                        .then())
            .subscribe();

    Await.until("each stream flows", () -> counts.stream().allMatch(count -> count.get() > 3));
    assertWorks(client);
    assertTrue(!streams.isDisposed());
    streams.dispose();
    awaitCount(client, CallCounter.OPEN_CALLS, 0);
    assertWorks(client);
  }

  static byte[] random(int length) {
    byte[] bytes = new byte[length];
    new Random(length).nextBytes(bytes);
    return bytes;
  }
}

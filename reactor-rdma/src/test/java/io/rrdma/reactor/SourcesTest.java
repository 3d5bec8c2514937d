package io.rrdma.reactor;

import static io.rrdma.reactor.Rig.assertWorks;
import static io.rrdma.reactor.Rig.basics;
import static io.rrdma.testing.Await.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import io.rrdma.testing.Await;
import io.rrdma.transport.Counter;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;

/** How and when the publishers that are handed over are asked for their messages. */
class SourcesTest extends RigTest {
  private static final Route<Long, Long> NUMBERS = Route.of("n", Codec.int64(), Codec.int64());
  private static final int MESSAGE_BYTES = 200_000;

  /** Emits when the test says so, and notes each request that it gets outside its own signals. */
  private static final class Puppet extends Flux<Long> implements Subscription {
    final AtomicLong requested = new AtomicLong();
    final List<Long> outside = new CopyOnWriteArrayList<>();
    volatile CoreSubscriber<? super Long> subscriber;
    private volatile Thread signalling;

    @Override
    public void subscribe(CoreSubscriber<? super Long> actual) {
      subscriber = actual;
      signal(() -> actual.onSubscribe(this));
    }

    void signal(Runnable signal) {
      signalling = Thread.currentThread();
      signal.run();
      signalling = null;
    }

    @Override
    public void request(long count) {
      long owed = requested.getAndAdd(count);
      if (!Thread.currentThread().equals(signalling)) {
        outside.add(owed);
      }
    }

    @Override
    public void cancel() {}

    void emit(long value) {
      Await.until("it is asked", () -> requested.get() > 0);
      requested.decrementAndGet();
      signal(() -> subscriber.onNext(value));
    }
  }

  SourcesTest() {
    super(Setup.plain());
  }

  @Test
  void downloadsFromSourcesOffTheLoopWaitTheirTurn() {
    Route<Long, byte[]> get = Route.of("get", Codec.int64(), Codec.bytes());
    RdmaClient client =
        rig.connect(
            rig.serve(basics().maxBufferedBytesPerPeer(1 << 20).onStream(get, _ -> blobs())));
    assertEquals(
        120, Flux.range(0, 40).flatMap(_ -> client.stream(get, 0L)).count().block(PATIENCE));
  }

  @Test
  void uploadsFromSourcesOffTheLoopWaitTheirTurn() {
    Route<byte[], Long> put = Route.of("put", Codec.bytes(), Codec.int64());
    RdmaServer server = rig.serve(basics().onDuplex(put, Flux::count));
    RdmaClient client = rig.connect(RdmaClient.builder().maxBufferedBytesPerPeer(1 << 20), server);
    assertEquals(
        120,
        Flux.range(0, 40)
            .flatMap(_ -> client.duplex(put, blobs()))
            .reduce(Long::sum)
            .block(PATIENCE));
  }

  @Test
  void messagesThatAreLargerThanExpectedFailNoOtherCall() {
    Route<Long, byte[]> get = Route.of("get", Codec.int64(), Codec.bytes());
    Sinks.One<byte[]> blob = Sinks.one();
    AtomicInteger asked = new AtomicInteger();
    Flux<byte[]> source = blob.asMono().flux().doOnRequest(_ -> asked.incrementAndGet());
    // A unary reply is the next thing that the loop sends, while all the blobs still wait.
    Mono<Long> release = Mono.just(1L).doOnNext(_ -> blob.tryEmitValue(new byte[2 << 20]));
    RdmaClient client =
        rig.connect(
            rig.serve(
                basics()
                    .maxBufferedBytesPerPeer(1 << 20)
                    .onStream(get, _ -> source)
                    .onRequest(NUMBERS, _ -> release)));
    List<Recorder<byte[]>> calls = new ArrayList<>();
    for (int i = 0; i < 8; i++) {
      calls.add(Recorder.of(client.stream(get, 0L), 1));
    }
    Await.until("all are asked", () -> asked.get() == 8);
    Recorder<Long> unary = Recorder.of(client.request(NUMBERS, 0L).flux(), 1);
    calls.add(Recorder.of(client.stream(get, 0L), 1));
    assertNull(unary.awaitEnd());
    for (Recorder<byte[]> call : calls) {
      assertNull(call.awaitEnd());
      assertEquals(1, call.values.size());
    }
  }

  @Test
  void sourcesThatStaySilentKeepNoOtherWaiting() {
    Route<Long, Long> idle = Route.of("idle", Codec.int64(), Codec.int64());
    AtomicInteger asked = new AtomicInteger();
    Flux<Long> silent = Flux.<Long>never().doOnRequest(_ -> asked.incrementAndGet());
    RdmaClient client =
        rig.connect(
            rig.serve(basics().maxBufferedBytesPerPeer(1 << 20).onStream(idle, _ -> silent)));
    for (int i = 0; i < 8; i++) {
      Recorder.of(client.stream(idle, 0L), 1);
    }
    Await.until("all are asked", () -> asked.get() == 8);
  }

  @Test
  void aSourceThatOwesMessagesIsAskedOnlyInsideItsSignals() {
    Puppet source = new Puppet();
    RdmaClient client = rig.connect(rig.serve(basics().onStream(NUMBERS, _ -> source)));
    Recorder<Long> call = Recorder.of(client.stream(NUMBERS, 0L), Long.MAX_VALUE);
    for (int i = 0; i < 400; i++) {
      source.emit(i);
      int count = i + 1;
      if (i % 10 == 0) {
        Await.until("it has arrived", () -> call.values.size() == count);
      }
    }
    assertEquals(List.of(), source.outside.stream().filter(owed -> owed > 0).toList());
  }

  @Test
  void theFirstPartOfAConcatenationMeetsNoRequestFromAnotherThread() {
    Puppet first = new Puppet();
    RdmaClient client = rig.connect(rig.serve(basics().onDuplex(NUMBERS, in -> in)));
    client.duplex(NUMBERS, Mono.just(1L)).blockLast(PATIENCE);
    Recorder<Long> call =
        Recorder.of(client.duplex(NUMBERS, Flux.concat(first, Flux.just(1L, 2L))), 2);
    Await.until("it is asked", () -> first.requested.get() > 0);
    assertWorks(client); // The server's demand has arrived before this reply.
    first.subscriber.onComplete();
    assertNull(call.awaitEnd());
    assertEquals(List.of(1L, 2L), List.copyOf(call.values));
    assertEquals(List.of(), first.outside);
  }

  @Test
  void anEarlyMessageLeavesWhenItsDemandAndTheSourcesEndComeInOneTurn() {
    Puppet source = new Puppet();
    Route<Long, Void> finish = Route.of("finish", Codec.int64());
    RdmaServer server =
        rig.serve(
            basics()
                .onStream(NUMBERS, _ -> source)
                .onSend(
                    finish,
                    _ -> spinUntil(CompletableFuture.runAsync(source.subscriber::onComplete))));
    RdmaClient client = rig.connect(server);
    Recorder<Long> call = Recorder.of(client.stream(NUMBERS, 0L), 1);
    source.emit(0);
    call.awaitValues(1);
    call.request(1);
    source.emit(1);
    source.subscriber.onNext(2L);
    call.awaitValues(2);
    assertWorks(client);

    CompletableFuture<Void> held = new CompletableFuture<>();
    CompletableFuture<Void> resume = new CompletableFuture<>();
    server
        .transport()
        .nextLoop()
        .execute(
            () -> {
              held.complete(null);
              spinUntil(resume);
            });
    try {
      held.join();
      long sent = client.transport().count(Counter.MESSAGES_SENT);
      call.request(1);
      Await.until(
          "the demand has left", () -> client.transport().count(Counter.MESSAGES_SENT) > sent);
      Recorder.of(client.send(finish, 0L), 1);
      Await.until(
          "the order has left", () -> client.transport().count(Counter.MESSAGES_SENT) > sent + 1);
    } finally {
      resume.complete(null);
    }
    assertNull(call.awaitEnd());
    assertEquals(List.of(0L, 1L, 2L), List.copyOf(call.values));
  }

  @Test
  void aRequestThatReactorDoublesLosesNothing() {
    Puppet source = new Puppet();
    RdmaClient client = rig.connect(rig.serve(basics().onStream(NUMBERS, _ -> source)));
    Recorder<Long> call = Recorder.of(client.stream(NUMBERS, 0L), 1);
    source.emit(0);
    Await.until("it has arrived", () -> call.values.size() == 1);
    call.request(2);
    source.emit(1);
    source.emit(2);
    source.subscriber.onNext(3L);
    source.subscriber.onNext(4L);
    source.subscriber.onComplete();
    Await.until("they have arrived", () -> call.values.size() == 3);
    call.request(2);
    assertNull(call.awaitEnd());
    assertEquals(LongStream.range(0, 5).boxed().toList(), List.copyOf(call.values));
  }

  private static void spinUntil(CompletableFuture<Void> end) {
    while (!end.isDone()) {
      // BlockHound allows a loop no other way to wait.
    }
  }

  private static Flux<byte[]> blobs() {
    return Flux.range(0, 3).map(_ -> new byte[MESSAGE_BYTES]).subscribeOn(Schedulers.parallel());
  }
}

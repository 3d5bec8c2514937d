package io.rrdma.reactor;

import static io.rrdma.reactor.Rig.COUNT;
import static io.rrdma.reactor.Rig.ECHO;
import static io.rrdma.reactor.Rig.NEVER;

import io.rrdma.testing.Await;
import io.rrdma.transport.Counter;
import io.rrdma.transport.Threading;
import io.rrdma.transport.Transport;
import io.rrdma.verbs.RdmaException;
import java.io.IOException;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** The processes of the checks: ROLE ADDRESS. A line of input drains one, and the end ends it. */
final class ChildMain {
  static final Route<Long, byte[]> BLOB = Route.of("blob", Codec.int64(), Codec.bytes());
  static final Route<Long, byte[]> BLOBS = Route.of("blobs", Codec.int64(), Codec.bytes());
  static final Route<String, String> OPEN = Route.of("open", Codec.utf8(), Codec.utf8());

  /** Answers after the milliseconds of {@code rrdma.test.delay}, with that number. */
  static final Route<String, Long> DELAY = Route.of("delay", Codec.utf8(), Codec.int64());

  /** Takes a number, and after it any padding. */
  static final Route<String, Void> RECORD = Route.of("record", Codec.utf8());

  private static final Queue<String> RECORDED = new ConcurrentLinkedQueue<>();
  private static RdmaEndpoint endpoint;

  private ChildMain() {}

  public static void main(String[] arguments) throws IOException {
    try {
      switch (arguments[0]) {
        case "serve" -> serve(arguments[1]);
        case "load" -> load(arguments[1]);
        case "flood" -> flood(arguments[1]);
        case "deaf" -> deaf(arguments[1]);
        case "crowd" -> new ManyClients().run(arguments[1]);
        default -> throw new IllegalArgumentException(arguments[0]);
      }
    } catch (RdmaException e) {
      System.out.println("failed " + e.reason() + " " + e.getMessage());
    }
    if (System.in.read() >= 0) {
      finish();
    }
  }

  private static void finish() {
    endpoint.drain().block();
    System.out.println("recorded " + String.join(" ", RECORDED));
    Await.until(
        "the library's threads end",
        () ->
            Thread.getAllStackTraces().keySet().stream()
                .noneMatch(thread -> thread.getName().startsWith("rrdma")));
    Transport transport = endpoint.transport();
    System.out.printf(
        "left %d connections, %d buffers, %d bytes%n",
        transport.count(Counter.CONNECTIONS),
        transport.count(Counter.SEND_BUFFERS_IN_USE),
        transport.count(Counter.REASSEMBLY_BYTES) + endpoint.count(CallCounter.BUFFERED_BYTES));
  }

  private static void serve(String address) {
    long delayMs = Long.getLong("rrdma.test.delay", 0);
    RdmaServer server =
        Rig.basics()
            .properties(System.getProperties())
            .onRequest(BLOB, size -> Mono.just(new byte[size.intValue()]))
            .onStream(
                BLOBS,
                size ->
                    Flux.<byte[]>generate(sink -> sink.next(new byte[size.intValue()]))
                        .subscribeOn(Schedulers.parallel()))
            .onRequest(
                OPEN,
                _ ->
                    Mono.<String>never()
                        .doFirst(() -> System.out.println("opened"))
                        .doOnCancel(() -> System.out.println("cancelled")))
            .onRequest(DELAY, _ -> Mono.delay(Duration.ofMillis(delayMs)).thenReturn(delayMs))
            .onRequest(
                RECORD,
                text -> {
                  if (RECORDED.isEmpty()) {
                    System.out.println("recording");
                  }
                  RECORDED.add(text.strip());
                  return text.endsWith("7")
                      ? Mono.delay(Duration.ofMillis(5)).then()
                      : Mono.empty();
                })
            .bind(address)
            .block();
    endpoint = server;
    System.out.println("listening " + server.address());
  }

  /** Keeps checked requests, a checked stream and one open call going, and reports on them. */
  private static void load(String address) {
    RdmaClient client = RdmaClient.builder().properties(System.getProperties()).to(address);
    endpoint = client;
    AtomicLong calls = new AtomicLong();
    Mono<Void> request =
        Mono.fromSupplier(() -> "call " + calls.get())
            .flatMap(
                text -> client.request(ECHO, text).doOnNext(reply -> check(text.equals(reply))))
            .doOnSuccess(_ -> report(calls, 2000, "progress"))
            .then();
    Mono<Void> stream =
        client.stream(COUNT, 2000L)
            .index()
            .doOnNext(n -> check(n.getT1().equals(n.getT2())))
            .then();
    Flux.just(request, request, request, request, stream, client.request(OPEN, "").then())
        .flatMap(call -> call.onErrorResume(ChildMain::reportFailure).repeat())
        .subscribe();
  }

  /** Sends and asks for as much as it can, as fast as it can. */
  private static void flood(String address) {
    RdmaClient client = RdmaClient.to(address);
    byte[] large = new byte[300_000];
    AtomicLong calls = new AtomicLong();
    Flux.range(0, 4000)
        .flatMap(
            i ->
                (i % 40 == 0
                        ? client.request(Rig.MIRROR, large)
                        : client.request(BLOB, i % 40 == 1 ? 1L << 20 : 64))
                    .then()
                    .onErrorResume(
                        CallException.class, _ -> Mono.delay(Duration.ofMillis(1)).then())
                    .doOnSuccess(_ -> report(calls, 2000, "progress"))
                    .repeat(),
            4000)
        .subscribe();
  }

  /** Asks for gigabytes, and then stops polling. */
  private static void deaf(String address) {
    Transport transport = Transport.builder().threading(Threading.CALLER).build();
    RdmaClient client = RdmaClient.builder().transport(transport).to(address);
    Recorder<Peer> connected = Recorder.of(client.connect(), 1);
    while (connected.ends.get() == 0) {
      transport.poll(Duration.ofMillis(10));
    }
    for (int i = 0; i < 1000; i++) {
      Recorder.of(client.stream(BLOBS, 1L << 20), Long.MAX_VALUE);
      Recorder.of(client.request(BLOB, 1L << 20), 1);
      Recorder.of(client.request(NEVER, ""), 1);
    }
    transport.poll();
    System.out.println("asked");
  }

  private static void report(AtomicLong count, int every, String word) {
    if (count.incrementAndGet() % every == 0) {
      System.out.println(word);
    }
  }

  private static Mono<Void> reportFailure(Throwable error) {
    System.out.println(
        error instanceof CallException call
            ? "failed "
                + (call.mayHaveRun() ? "open " : "unsent ")
                + call.reason()
                + " "
                + call.getMessage()
            : "broken " + error);
    return Mono.delay(Duration.ofMillis(100)).then();
  }

  private static void check(boolean right) {
    if (!right) {
      throw new IllegalStateException("a wrong reply");
    }
  }
}

package io.rrdma.stress;

import io.rrdma.reactor.CallException;
import io.rrdma.reactor.Caller;
import io.rrdma.reactor.RdmaClient;
import io.rrdma.transport.Region;
import io.rrdma.verbs.RdmaException.Reason;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import reactor.core.Exceptions;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Makes random calls on one client and checks how each ends. For one thread. */
final class RandomCaller {
  /** What a peer's death, freeze or close may look like. */
  static final Set<Reason> FAULTS =
      Set.of(
          Reason.CONNECTION_LOST,
          Reason.TIMED_OUT,
          Reason.CLOSED,
          Reason.NO_LISTENER,
          Reason.REJECTED);

  /** A call that takes longer than this hangs. */
  static final Duration HANG = Duration.ofSeconds(40);

  private static final int BURST = 16;

  private final RdmaClient client;
  private final Findings findings;
  private final SplittableRandom random;
  private final boolean sheltered;

  /** No fault touches a {@code sheltered} client, so only its own deadlines may fail its calls. */
  RandomCaller(RdmaClient client, Findings findings, SplittableRandom random, boolean sheltered) {
    this.client = client;
    this.findings = findings;
    this.random = random;
    this.sheltered = sheltered;
  }

  /** Makes a burst of calls, or a read, and waits for the end. */
  void step() {
    if (random.nextInt(16) > 0) {
      burst();
    } else {
      read();
    }
  }

  void burst() {
    try {
      Flux.merge(Stream.generate(this::call).limit(BURST).toList()).blockLast(HANG);
    } catch (RuntimeException e) {
      findings.violate(e);
    }
  }

  private Mono<?> call() {
    Parcel parcel = Parcel.random(random);
    boolean hurried = random.nextInt(8) == 0;
    Caller caller = hurried ? client.withTimeout(moment()) : client;
    Mono<?> call =
        switch (random.nextInt(8)) {
          // Not limitRate, whose scheduler reports an error if a cancel races with an element.
          case 0 ->
              expect(
                  caller.stream(SoakService.REPEAT, parcel).concatMap(Mono::just, 32),
                  series(parcel));
          case 1 ->
              expect(
                  caller.duplex(SoakService.MIRROR, Flux.fromIterable(series(parcel))),
                  series(parcel));
          case 2 -> expect(caller.request(SoakService.ASK_BACK, parcel).flux(), List.of(parcel));
          case 3 -> expect(caller.send(SoakService.TELL, parcel).flux(), List.of());
          case 4 ->
              expect(
                  caller.upload(SoakService.LAST, Flux.fromIterable(series(parcel))).flux(),
                  series(parcel).reversed().stream().limit(1).toList());
          default -> expect(caller.request(SoakService.ECHO, parcel).flux(), List.of(parcel));
        };
    Mono<?> judged =
        call.onErrorComplete(
            error -> {
              judge(error, hurried, parcel.id());
              return true;
            });
    return random.nextInt(8) == 0
        ? judged.doOnCancel(() -> findings.count("calls cancelled")).take(moment())
        : judged;
  }

  private Mono<?> expect(Flux<?> replies, List<Parcel> expected) {
    return replies
        .collectList()
        .doOnNext(
            got -> {
              if (!got.equals(expected)) {
                throw new IllegalStateException("Expected " + expected + ", but got " + got);
              }
              findings.count("calls completed");
            });
  }

  /** Borrows the server's block and reads it. The region must then be free to close. */
  private void read() {
    long bytes = SoakService.BLOCK.byteSize();
    try (Region copy = client.transport().allocate(bytes)) {
      client
          .connect()
          .flatMapMany(
              server ->
                  server.stream(SoakService.LEND, 0L)
                      .concatMapDelayError(
                          remote -> server.read(remote, 0, copy, 0, bytes).thenReturn(remote), 1))
          .blockFirst(HANG);
      if (copy.memory().mismatch(SoakService.BLOCK) != -1) {
        throw new IllegalStateException("A read gave wrong bytes");
      }
      findings.count("reads completed");
    } catch (RuntimeException e) {
      // The read and the call that lent the block may both fail. A region that would not close
      // shows as a suppressed error.
      Stream.concat(
              Exceptions.isMultiple(e) ? Stream.empty() : Stream.of(e),
              Stream.of(e.getSuppressed()))
          .filter(RuntimeException.class::isInstance)
          .forEach(this::judgeRead);
    }
  }

  private void judgeRead(Throwable error) {
    // A server that closes revokes its grants, maybe under a read.
    if (sheltered
        || !(error instanceof CallException call && call.reason() == Reason.ACCESS_DENIED)) {
      judge(error, false, random.nextLong());
    }
  }

  private void judge(Throwable error, boolean hurried, long id) {
    if (!(error instanceof CallException call)) {
      findings.violate(error);
      return;
    }
    boolean passedOn = call.status() == SoakService.PASSED_ON;
    boolean ownDeadline = hurried && (passedOn || call.reason() == Reason.TIMED_OUT);
    if (!call.mayHaveRun() && findings.hasRun(id)) {
      findings.violate(new AssertionError("A call ran, though its error says otherwise", call));
    } else if (ownDeadline) {
      findings.count("calls past their deadline");
    } else if (!sheltered && (passedOn || FAULTS.contains(call.reason()))) {
      findings.count("calls failed by a fault");
    } else {
      findings.violate(call);
    }
  }

  /** From 16 µs to 8 ms, so that it falls anywhere in a call's life. */
  private Duration moment() {
    return Duration.ofNanos(1L << random.nextInt(14, 24));
  }

  private static List<Parcel> series(Parcel first) {
    return IntStream.range(0, first.count()).mapToObj(first::at).toList();
  }
}

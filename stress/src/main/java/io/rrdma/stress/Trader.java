package io.rrdma.stress;

import io.rrdma.transport.Claim;
import io.rrdma.transport.Connection;
import io.rrdma.transport.Loan;
import io.rrdma.transport.OfferResult;
import java.util.HashMap;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;

/** One end of an embedded connection. It sends bursts of crates in every way, and keeps most. */
final class Trader {
  private static final int STREAMS = 3;
  private static final int LARGE_BYTES = 100_000;

  /** A crate that is checked when it is released. */
  record Kept(Loan loan, Crate crate) {}

  private final Connection connection;
  private final Findings findings;
  private final Consumer<Kept> shelf;
  private final SplittableRandom random;
  private final int firstStream;
  private final int[] sent = new int[STREAMS];
  private final Map<Integer, Integer> received = new HashMap<>();
  private final Claim claim = new Claim();
  private CompletableFuture<Boolean> burst = new CompletableFuture<>();
  private int unsent;

  /** A large crate that is kept until the connection has ended. */
  private @Nullable Kept keepsake;

  Trader(Connection connection, Findings findings, Consumer<Kept> shelf, long seed) {
    this.connection = connection;
    this.findings = findings;
    this.shelf = shelf;
    random = new SplittableRandom(seed);
    firstStream = random.nextInt();
  }

  /** Sends some crates, and completes when they are taken or the connection has ended. */
  CompletableFuture<Boolean> startBurst() {
    CompletableFuture<Boolean> done = new CompletableFuture<>();
    Runnable start =
        () -> {
          burst = done;
          unsent = random.nextInt(1, 100);
          onWritable();
        };
    connection.loop().execute(start);
    return done;
  }

  /** A stream that is refused lets the others pass. */
  void onWritable() {
    int turn = random.nextInt(STREAMS);
    for (int refusals = 0; unsent > 0 && refusals < STREAMS; ) {
      OfferResult result = send(firstStream + turn, Crate.of(firstStream + turn, sent[turn]));
      if (result == OfferResult.ACCEPTED) {
        sent[turn]++;
        unsent--;
      } else if (result == OfferResult.CLOSED) {
        unsent = 0;
      } else {
        refusals++;
        turn = (turn + 1) % STREAMS;
      }
    }
    if (unsent == 0) {
      burst.complete(true);
    }
  }

  void onMessage(int stream, DirectBuffer buffer, int offset, int length) {
    Crate crate = Crate.of(stream, received.merge(stream, 1, Integer::sum) - 1);
    Kept kept = new Kept(new Loan(), crate);
    if (random.nextInt(4) == 0 || !connection.keep(buffer, offset, length, kept.loan)) {
      if (!crate.matches(buffer, offset, length)) {
        findings.violate(new AssertionError(crate + " came damaged on " + connection));
      }
    } else if (keepsake == null && length > LARGE_BYTES) {
      keepsake = kept;
    } else {
      shelf.accept(kept);
    }
    if (random.nextInt(200) == 0) {
      connection.pauseReading();
      connection.loop().timer(connection::resumeReading).set(random.nextLong(1, 20_000_000));
    }
  }

  void onClosed(boolean failed) {
    burst.complete(false);
    if (keepsake != null) {
      shelf.accept(keepsake);
      if (failed) {
        findings.count("loans that outlived a failed peer");
      }
    }
  }

  private OfferResult send(int stream, Crate crate) {
    return switch (random.nextInt(3)) {
      case 0 -> connection.offer(stream, Crate.STOCK, crate.offset(), crate.length());
      case 1 -> connection.lend(stream, Crate.STOCK, crate.offset(), crate.length(), () -> {});
      default -> claim(stream, crate);
    };
  }

  private OfferResult claim(int stream, Crate crate) {
    int spare = random.nextInt(4) == 0 ? random.nextInt(LARGE_BYTES) : 0;
    OfferResult result = connection.tryClaim(stream, crate.length() + spare, claim);
    if (result == OfferResult.ACCEPTED && random.nextInt(8) == 0) {
      claim.abort();
      return send(stream, crate);
    } else if (result == OfferResult.ACCEPTED) {
      claim.buffer().putBytes(0, Crate.STOCK, crate.offset(), crate.length());
      claim.commit(crate.length());
    }
    return result;
  }
}

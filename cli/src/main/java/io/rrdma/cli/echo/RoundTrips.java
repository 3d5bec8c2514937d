package io.rrdma.cli.echo;

import io.rrdma.cli.console.CommandFailure;
import io.rrdma.cli.console.Sizes;
import io.rrdma.reactor.RdmaClient;
import java.util.Arrays;
import java.util.Locale;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.function.LongPredicate;
import org.HdrHistogram.Histogram;
import reactor.core.publisher.Mono;

/** The times of checked requests, made one after another. */
record RoundTrips(
    String engine,
    long count,
    int size,
    long minNs,
    long p50Ns,
    long p90Ns,
    long p99Ns,
    long maxNs) {

  /** Goes on while {@code more} says so of the number that is done. */
  static RoundTrips measure(RdmaClient client, int size, LongPredicate more) {
    String engine = Objects.requireNonNull(client.connect().block()).engine();
    byte[] request = new byte[size];
    new SplittableRandom().nextBytes(request);
    Histogram times = new Histogram(3);
    Mono.defer(
            () -> {
              long startNs = System.nanoTime();
              return client
                  .request(Echo.PING, request)
                  .doOnSuccess(
                      reply -> {
                        times.recordValue(System.nanoTime() - startNs);
                        if (!Arrays.equals(request, reply)) {
                          throw new CommandFailure(
                              "A reply differs from its request: is the server 'rrdma serve'?");
                        }
                      });
            })
        .repeat(() -> more.test(times.getTotalCount()))
        .blockLast();
    return new RoundTrips(
        engine,
        times.getTotalCount(),
        size,
        times.getMinValue(),
        times.getValueAtPercentile(50),
        times.getValueAtPercentile(90),
        times.getValueAtPercentile(99),
        times.getMaxValue());
  }

  String text() {
    return String.format(
        Locale.ROOT,
        "%,d round trips of %s over %s: min %s, p50 %s, p90 %s, p99 %s, max %s",
        count,
        Sizes.format(size),
        engine,
        Sizes.formatNanos(minNs),
        Sizes.formatNanos(p50Ns),
        Sizes.formatNanos(p90Ns),
        Sizes.formatNanos(p99Ns),
        Sizes.formatNanos(maxNs));
  }
}

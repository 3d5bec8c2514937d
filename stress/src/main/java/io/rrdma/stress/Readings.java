package io.rrdma.stress;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import javax.management.JMException;

/** The gauges after each round. The last must not exceed the highest of the warm-up. */
final class Readings {
  private static final Duration PAUSE = Duration.ofMillis(120);
  private static final int MIN_SAMPLES = 3;

  private final List<Map<Gauge, Long>> rounds = new ArrayList<>();
  private final int warmUpRounds;
  private final int maxSamples;

  Readings(int warmUpRounds, Duration patience) {
    this.warmUpRounds = warmUpRounds;
    maxSamples = (int) patience.dividedBy(PAUSE);
  }

  /**
   * Adds a round's reading, and returns it as a row. What was closed takes a moment to go, and a
   * leak never does, so the reading is the least of several.
   */
  String take() throws IOException, JMException, InterruptedException {
    Map<Gauge, Long> least = Gauge.readAll();
    rounds.add(least);
    for (int i = 0; i < MIN_SAMPLES || (i < maxSamples && !grown().isEmpty()); i++) {
      Thread.sleep(PAUSE);
      Gauge.readAll().forEach((gauge, value) -> least.merge(gauge, value, Math::min));
    }
    return row("" + rounds.size(), gauge -> value(least, gauge));
  }

  /** The gauges whose latest reading is over its bound. */
  List<Gauge> grown() {
    return Arrays.stream(Gauge.values())
        .filter(gauge -> value(rounds.getLast(), gauge) > bound(gauge))
        .toList();
  }

  static String titles() {
    return row("round", gauge -> gauge.title);
  }

  String bounds() {
    return row("bound", this::bound);
  }

  private long bound(Gauge gauge) {
    return rounds.stream().limit(warmUpRounds).mapToLong(it -> value(it, gauge)).max().orElseThrow()
        + gauge.allowance;
  }

  private static long value(Map<Gauge, Long> reading, Gauge gauge) {
    return Objects.requireNonNull(reading.get(gauge));
  }

  private static String row(String label, Function<Gauge, Object> cell) {
    return Arrays.stream(Gauge.values())
        .map(gauge -> "%14s".formatted(cell.apply(gauge)))
        .collect(Collectors.joining("", "%5s".formatted(label), ""));
  }
}

package io.rrdma.transport.settings;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Sizes and times as people type them. */
public final class Quantities {
  private static final Pattern QUANTITY = Pattern.compile("(\\d[\\d_]*(?:\\.\\d+)?)\\s*(\\p{L}*)");

  /** Beyond this a time's nanoseconds may not fit a {@code long}. */
  private static final long MAX_SECONDS = Long.MAX_VALUE / 1_000_000_000 - 1;

  private Quantities() {}

  /** Reads {@code 4096}, {@code 4k}, {@code 4KB} or {@code 4 KiB}. Every multiple is binary. */
  public static long parseBytes(String text) {
    Matcher parts = match(text);
    int shift =
        switch (parts.group(2)) {
          case "", "b" -> 0;
          case "k", "kb", "kib" -> 10;
          case "m", "mb", "mib" -> 20;
          case "g", "gb", "gib" -> 30;
          case "t", "tb", "tib" -> 40;
          default -> throw new IllegalArgumentException("unknown unit");
        };
    return scale(parts, 1L << shift);
  }

  /** Reads {@code 250us}, {@code 1.5 s} or {@code PT10S}. A number other than 0 needs its unit. */
  public static Duration parseDuration(String text) {
    if (text.equals("0")) {
      return Duration.ZERO;
    }
    if (text.regionMatches(true, 0, "P", 0, 1)) {
      return Duration.parse(text);
    }
    Matcher parts = match(text);
    long unitNs =
        switch (parts.group(2)) {
          case "ns" -> 1;
          case "us", "µs", "μs" -> 1_000;
          case "ms" -> 1_000_000;
          case "s", "sec", "second", "seconds" -> 1_000_000_000;
          case "m", "min", "minute", "minutes" -> 60_000_000_000L;
          case "h", "hour", "hours" -> 3_600_000_000_000L;
          default -> throw new IllegalArgumentException("unknown unit");
        };
    return Duration.ofNanos(scale(parts, unitNs));
  }

  /** The shortest form that {@link #parseDuration} reads back. */
  public static String format(Duration time) {
    int nanos = time.toNanosPart();
    if (nanos == 0) {
      return time.toSeconds() + "s";
    }
    if (time.toSeconds() > MAX_SECONDS || time.toSeconds() < -MAX_SECONDS) {
      return time.toString();
    }
    if (nanos % 1_000_000 == 0) {
      return time.toMillis() + "ms";
    }
    return nanos % 1_000 == 0 ? time.toNanos() / 1_000 + "us" : time.toNanos() + "ns";
  }

  private static Matcher match(String text) {
    Matcher parts = QUANTITY.matcher(text.strip().toLowerCase(Locale.ROOT));
    if (!parts.matches()) {
      throw new IllegalArgumentException("not a number with a unit");
    }
    return parts;
  }

  private static long scale(Matcher parts, long unit) {
    return new BigDecimal(parts.group(1).replace("_", ""))
        .multiply(BigDecimal.valueOf(unit))
        .longValueExact();
  }
}

package io.rrdma.cli.console;

import java.math.BigDecimal;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads sizes and counts as people type them, and prints sizes and times. */
public final class Sizes {
  private static final String NUMBER =
      "((?:[1-9]\\d{0,2}(?:[,_]\\d{3})+|\\d+)(?:\\.\\d+)?(?:e\\d{1,2})?)";
  private static final Pattern SIZE = Pattern.compile(NUMBER + "\\s*(?:([kmgt])i?)?(?:b|bytes?)?");
  private static final Pattern COUNT = Pattern.compile(NUMBER + "\\s*([kmg])?");
  private static final String PREFIXES = "kmgt";

  /** Converts a size for an {@code int} option. Every unit is a power of 1024. */
  public static final class Bytes implements ITypeConverter<Integer> {
    @Override
    public Integer convert(String text) {
      long bytes = parse(text);
      if (bytes > Integer.MAX_VALUE) {
        throw new TypeConversionException("'" + text + "' is too large: give less than 2 GiB");
      }
      return (int) bytes;
    }
  }

  /** Converts a count of at least 1 for a {@code long} option. {@code 10k} is 10,000. */
  public static final class Count implements ITypeConverter<Long> {
    @Override
    public Long convert(String text) {
      long count = read(text, COUNT, 1000, "a count: write it like 1000 or 10k");
      if (count == 0) {
        throw new TypeConversionException("the count must be at least 1");
      }
      return count;
    }
  }

  private Sizes() {}

  public static long parse(String text) {
    return read(text, SIZE, 1024, "a size: write it like 4096, 4k or 4KiB");
  }

  /** Prints a size such as {@code 64 B} or {@code 1.5 MiB}. */
  public static String format(long bytes) {
    int power = Math.min((63 - Long.numberOfLeadingZeros(bytes | 1)) / 10, PREFIXES.length());
    if (power == 0) {
      return bytes + " B";
    }
    String number = String.format(Locale.ROOT, "%.1f", bytes / (double) (1L << (10 * power)));
    return number.replace(".0", "")
        + " "
        + Character.toUpperCase(PREFIXES.charAt(power - 1))
        + "iB";
  }

  /** Prints a time such as {@code 280 ns} or {@code 9.50 us}. */
  public static String formatNanos(long ns) {
    if (ns < 1000) {
      return ns + " ns";
    }
    return ns < 1_000_000
        ? String.format(Locale.ROOT, "%.2f us", ns / 1e3)
        : String.format(Locale.ROOT, "%.2f ms", ns / 1e6);
  }

  private static long read(String text, Pattern form, int base, String expected) {
    Matcher parts = form.matcher(text.strip().toLowerCase(Locale.ROOT));
    if (!parts.matches()) {
      throw new TypeConversionException("'" + text + "' is not " + expected);
    }
    int power = parts.group(2) == null ? 0 : PREFIXES.indexOf(parts.group(2)) + 1;
    try {
      return new BigDecimal(parts.group(1).replaceAll("[,_]", ""))
          .multiply(BigDecimal.valueOf(base).pow(power))
          .longValueExact();
    } catch (ArithmeticException _) {
      throw new TypeConversionException("'" + text + "' is too large, or not a whole number");
    }
  }
}

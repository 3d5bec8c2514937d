package io.rrdma.cli.console;

import io.rrdma.transport.settings.Quantities;
import java.time.DateTimeException;
import java.time.Duration;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Converts a time such as {@code 500ms} or {@code 2 min}. A bare number is seconds. */
public final class Seconds implements ITypeConverter<Duration> {
  @Override
  public Duration convert(String text) {
    try {
      Duration time = Quantities.parseDuration(text.strip().replaceFirst("^[\\d.]+$", "$0s"));
      if (time.isNegative()) {
        throw new TypeConversionException("'" + text + "' is negative");
      }
      return time;
    } catch (IllegalArgumentException | ArithmeticException | DateTimeException _) {
      throw new TypeConversionException(
          "'" + text + "' is not a time: write it like 2, 2s or 500ms");
    }
  }
}

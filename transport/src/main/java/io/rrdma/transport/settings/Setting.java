package io.rrdma.transport.settings;

import java.time.Duration;
import java.util.Arrays;
import java.util.Locale;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * One setting.
 *
 * @param name the builder method's name, which follows the prefix in a property's key
 * @param allowed the valid values in words, to end the sentence "It must be ..."
 */
public record Setting<T>(
    String name,
    Class<T> type,
    T defaultValue,
    Function<String, T> parser,
    Predicate<T> check,
    String allowed) {

  public static Setting<Integer> count(String name, int defaultValue, int min, int max) {
    return new Setting<>(
        name,
        Integer.class,
        defaultValue,
        Integer::valueOf,
        value -> value >= min && value <= max,
        "a whole number from " + min + " to " + max);
  }

  public static Setting<Long> bytes(String name, long defaultValue, long min, long max) {
    return new Setting<>(
        name,
        Long.class,
        defaultValue,
        Quantities::parseBytes,
        value -> value >= min && value <= max,
        "a size such as 4096, 4k or 4KiB, from " + min + " to " + max + " bytes");
  }

  public static Setting<Duration> duration(
      String name, Duration defaultValue, Duration min, Duration max) {
    return new Setting<>(
        name,
        Duration.class,
        defaultValue,
        Quantities::parseDuration,
        value -> value.compareTo(min) >= 0 && value.compareTo(max) <= 0,
        "a time with its unit, from " + Quantities.format(min) + " to " + Quantities.format(max));
  }

  public static Setting<Boolean> flag(String name, boolean defaultValue) {
    return new Setting<>(
        name,
        Boolean.class,
        defaultValue,
        text ->
            switch (text.toLowerCase(Locale.ROOT)) {
              case "true", "yes", "on" -> true;
              case "false", "no", "off" -> false;
              default -> throw new IllegalArgumentException();
            },
        _ -> true,
        "true or false");
  }

  public static <E extends Enum<E>> Setting<E> choice(String name, E defaultValue) {
    Class<E> type = defaultValue.getDeclaringClass();
    return new Setting<>(
        name,
        type,
        defaultValue,
        text -> Enum.valueOf(type, text.toUpperCase(Locale.ROOT)),
        _ -> true,
        "one of " + Arrays.toString(type.getEnumConstants()));
  }

  public static Setting<String> text(String name, String defaultValue) {
    return new Setting<>(name, String.class, defaultValue, text -> text, _ -> true, "text");
  }
}

package io.rrdma.transport.settings;

import io.rrdma.verbs.report.Text;
import java.time.DateTimeException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.regex.Pattern;

/** The values of one builder's settings. A bad value is refused by name when it is given. */
public final class Settings {
  /** A key that is meant for the library, and in none of its groups nor the command's or tests'. */
  private static final Pattern STRAY =
      Pattern.compile("(?!rrdma\\.((transport|server|client|test)\\.|home$))(?i:rrdma)\\.");

  private final String prefix;
  private final List<Setting<?>> known;
  private final Map<String, Object> values = new HashMap<>();

  /**
   * Starts with the defaults.
   *
   * @param prefix what the keys of these settings start with, such as {@code rrdma.transport.}
   */
  public Settings(String prefix, List<Setting<?>> known) {
    this.prefix = prefix;
    this.known = List.copyOf(known);
  }

  public <T> T get(Setting<T> setting) {
    return setting.type().cast(values.getOrDefault(setting.name(), setting.defaultValue()));
  }

  public <T> void set(Setting<T> setting, T value) {
    if (value == null || !setting.check().test(value)) {
      throw refusal(
          setting,
          value instanceof Duration time ? Quantities.format(time) : String.valueOf(value));
    }
    values.put(setting.name(), value);
  }

  /**
   * Takes the properties under the prefix. An unknown one is refused, since it is a misspelling,
   * and so is a key under {@code rrdma.} whose group does not exist.
   */
  public void load(Properties properties) {
    Map<String, String> texts = new HashMap<>();
    properties.stringPropertyNames().forEach(key -> texts.put(key, properties.getProperty(key)));
    properties.forEach((key, value) -> texts.put(key.toString(), value.toString()));
    texts.forEach(
        (rawKey, text) -> {
          // Properties.load leaves a file's byte-order mark on its first key, in either charset.
          String key = rawKey.replaceFirst("^(\ufeff|\u00ef\u00bb\u00bf)", "").strip();
          if (key.startsWith(prefix)) {
            parse(find(key), text.strip());
          } else if (STRAY.matcher(key).lookingAt()) {
            throw new IllegalArgumentException(
                "There is no setting %s. A key starts with rrdma.transport., rrdma.server. or rrdma.client."
                    .formatted(Text.printable(key)));
          }
        });
  }

  private Setting<?> find(String key) {
    for (Setting<?> setting : known) {
      if (key.equalsIgnoreCase(prefix + setting.name())) {
        return setting;
      }
    }
    throw new IllegalArgumentException(
        "There is no setting "
            + Text.printable(key)
            + ". After "
            + prefix
            + " comes one of "
            + known.stream().map(Setting::name).toList());
  }

  private <T> void parse(Setting<T> setting, String text) {
    T value;
    try {
      value = setting.parser().apply(text);
    } catch (IllegalArgumentException | ArithmeticException | DateTimeException e) {
      throw refusal(setting, text);
    }
    set(setting, value);
  }

  private IllegalArgumentException refusal(Setting<?> setting, String value) {
    return new IllegalArgumentException(
        prefix
            + setting.name()
            + " is '"
            + Text.printable(value)
            + "', but must be "
            + setting.allowed());
  }
}

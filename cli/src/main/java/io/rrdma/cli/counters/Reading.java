package io.rrdma.cli.counters;

import io.rrdma.cli.console.Sizes;
import java.math.BigInteger;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * One counter.
 *
 * @param value null if there is none to be had, which {@code note} explains
 * @param bytes the value of a counter of 4-byte words, in bytes
 * @param perSecond in the counter's own unit
 */
record Reading(
    String port,
    String group,
    String name,
    @Nullable BigInteger value,
    String unit,
    @Nullable BigInteger bytes,
    @Nullable Double perSecond,
    @Nullable String note) {
  static final String WORDS = "4-byte words";
  static final String PACKETS = "packets";
  static final String TICKS = "ticks";
  static final String EVENTS = "";

  static Reading of(
      String port,
      String group,
      String name,
      BigInteger value,
      String unit,
      @Nullable String note) {
    return new Reading(
        port, group, name, value, unit, unit.equals(WORDS) ? value.shiftLeft(2) : null, null, note);
  }

  static Reading missing(String port, String group, String name, String why) {
    return new Reading(port, group, name, null, "", null, null, why);
  }

  String key() {
    return port + "/" + group + "/" + name;
  }

  /**
   * Adds the rate since an earlier reading, unless the counter fell or stands still at its maximum.
   */
  Reading since(@Nullable Reading earlier, double seconds) {
    if (value == null || note != null || earlier == null || earlier.value == null) {
      return this;
    }
    double rise = value.subtract(earlier.value).doubleValue();
    return rise < 0
        ? new Reading(port, group, name, value, unit, bytes, null, "reset meanwhile")
        : new Reading(port, group, name, value, unit, bytes, rise / seconds, null);
  }

  String text() {
    String text = value == null ? "-" : (value + " " + unit).strip();
    if (bytes != null && bytes.bitLength() < Long.SIZE) {
      text += " = " + Sizes.format(bytes.longValue());
    }
    if (perSecond != null) {
      text +=
          ", "
              + (bytes != null
                  ? Sizes.format(Math.round(4 * perSecond))
                  : String.format(Locale.ROOT, "%.1f", perSecond))
              + "/s";
    }
    return note == null ? text : text + " (" + note + ")";
  }
}

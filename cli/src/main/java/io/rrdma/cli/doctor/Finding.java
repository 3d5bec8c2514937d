package io.rrdma.cli.doctor;

import org.jspecify.annotations.Nullable;

/**
 * One line of the doctor's report.
 *
 * @param status {@code ok}; {@code warn} if an engine or a feature is limited; {@code fail} if what
 *     was asked for cannot work
 */
record Finding(String status, String subject, String detail, @Nullable String remedy) {
  static Finding ok(String subject, String detail) {
    return new Finding("ok", subject, detail, null);
  }

  static Finding warn(String subject, String detail, @Nullable String remedy) {
    return new Finding("warn", subject, detail, remedy);
  }

  static Finding fail(String subject, String detail, @Nullable String remedy) {
    return new Finding("fail", subject, detail, remedy);
  }

  boolean failed() {
    return status.equals("fail");
  }
}

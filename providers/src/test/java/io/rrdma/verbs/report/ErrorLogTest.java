package io.rrdma.verbs.report;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import io.rrdma.testing.CapturedLog;
import java.util.HashSet;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ErrorLogTest {
  private final ErrorLog errors = new ErrorLog(ErrorLogTest.class);

  @Test
  void errorsFromTwoPlacesAreBothLoggedAndRepeatsOfOneAreNot() {
    try (CapturedLog log = new CapturedLog(ErrorLogTest.class)) {
      Set<String> ids = new HashSet<>();
      for (int i = 0; i < 200; i++) {
        ids.add(errors.report("It failed", new IllegalStateException("first " + i)));
        ids.add(errors.report("It failed", new IllegalStateException("second " + i)));
      }
      assertEquals(2, ids.size());
      assertEquals(2, log.records.size());
      assertEquals("second 0", log.records.getLast().getThrown().getMessage());
    }
  }

  @Test
  void oneWrapperAroundTwoCausesIsTwoErrors() {
    try (CapturedLog log = new CapturedLog(ErrorLogTest.class)) {
      String[] ids = new String[2];
      Throwable[] causes = {new ArithmeticException(), new ClassCastException()};
      for (int i = 0; i < 2; i++) {
        ids[i] = errors.report("It failed", new RuntimeException(causes[i]));
      }
      assertNotEquals(ids[0], ids[1]);
      assertEquals(2, log.records.size());
    }
  }

  @Test
  void aReportThatFailsThrowsNothing() {
    Throwable hostile =
        new RuntimeException() {
          @Override
          public StackTraceElement[] getStackTrace() {
            throw new OutOfMemoryError("made up");
          }
        };
    assertEquals("not logged", errors.report("It failed", hostile));
  }
}

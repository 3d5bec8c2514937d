package io.rrdma.transport;

import io.rrdma.testing.TestEngine;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.provider.Arguments;

/** An engine and a threading mode. */
record Setup(TestEngine engine, Threading threading) {
  static List<Setup> all() {
    return TestEngine.all().stream()
        .flatMap(engine -> Arrays.stream(Threading.values()).map(mode -> new Setup(engine, mode)))
        .toList();
  }

  static List<Setup> shared() {
    return TestEngine.all().stream().map(engine -> new Setup(engine, Threading.SHARED)).toList();
  }

  /**
   * Each with a {@code maxConnections} at which Soft-RoCE nests no domains, and one where it does.
   */
  static List<Arguments> sharedWithFewAndMany() {
    return shared().stream()
        .flatMap(setup -> Stream.of(Arguments.of(setup, 32), Arguments.of(setup, 513)))
        .toList();
  }

  @Override
  public String toString() {
    return engine + " " + threading;
  }
}

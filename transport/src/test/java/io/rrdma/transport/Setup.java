package io.rrdma.transport;

import io.rrdma.testing.TestEngine;
import java.util.Arrays;
import java.util.List;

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

  @Override
  public String toString() {
    return engine + " " + threading;
  }
}

package io.rrdma.reactor;

import io.rrdma.testing.TestEngine;
import io.rrdma.transport.Threading;
import java.util.List;
import java.util.stream.Stream;

/** One way to run a suite. A {@code tight} one has the smallest window and buffers. */
record Setup(TestEngine engine, Threading threading, boolean tight) {
  /** Each engine in each threading mode, and with the smallest window. */
  static List<Setup> all() {
    return TestEngine.all().stream()
        .flatMap(
            engine ->
                Stream.of(
                    new Setup(engine, Threading.SHARED, engine.adapterTestMode()),
                    new Setup(engine, Threading.DEDICATED, false),
                    new Setup(engine, Threading.CALLER, !engine.adapterTestMode())))
        .toList();
  }

  /** Each engine once, with the threading modes in turn. */
  static List<Setup> engines() {
    List<TestEngine> engines = TestEngine.all();
    Threading[] modes = Threading.values();
    return engines.stream()
        .map(engine -> new Setup(engine, modes[engines.indexOf(engine) % modes.length], false))
        .toList();
  }

  /** For what no engine has a part in. */
  static Setup plain() {
    return engines().getFirst();
  }

  Setup tightened() {
    return new Setup(engine, threading, true);
  }

  @Override
  public String toString() {
    return engine + " " + threading + (tight ? " tight" : "");
  }
}

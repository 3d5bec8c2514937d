package io.rrdma.reactor;

import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.CapturedLog;
import io.rrdma.verbs.RdmaException.Reason;
import org.junit.jupiter.api.AfterEach;
import org.reactivestreams.Publisher;

/** Gives each test a rig. */
abstract class RigTest {
  static {
    BlockingWatch.install();
  }

  /** These suites make handlers fail on purpose. */
  final CapturedLog log = new CapturedLog(RdmaEndpoint.class);

  final Rig rig;

  RigTest(Setup setup) {
    rig = new Rig(setup);
  }

  /** Checks that the call fails with an id, under which the serving end has logged this text. */
  final void assertLogged(Reason reason, boolean mayHaveRun, String text, Publisher<?> call) {
    String told = Rig.assertFails(reason, mayHaveRun, "see error", call).getMessage();
    String logged = log.errorNamedIn(told).toString();
    assertTrue(logged.contains(text), logged);
  }

  @AfterEach
  final void closeRig() {
    try (log) {
      rig.close();
    }
    BlockingWatch.assertNone();
  }
}

package io.rrdma.reactor;

import java.util.logging.Level;
import java.util.logging.Logger;
import org.junit.jupiter.api.AfterEach;

/** Gives each test a rig. */
abstract class RigTest {
  /** These suites make handlers fail on purpose. */
  private static final Logger HANDLER_LOG = Logger.getLogger(RdmaEndpoint.class.getName());

  static {
    HANDLER_LOG.setLevel(Level.OFF);
    BlockingWatch.install();
  }

  final Rig rig;

  RigTest(Setup setup) {
    rig = new Rig(setup);
  }

  @AfterEach
  final void closeRig() {
    rig.close();
    BlockingWatch.assertNone();
  }
}

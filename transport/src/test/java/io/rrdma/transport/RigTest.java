package io.rrdma.transport;

import org.junit.jupiter.api.AfterEach;

/** A suite whose every test has a rig of its own. */
abstract class RigTest {
  final Setup setup;
  final Rig rig;

  RigTest(Setup setup) {
    this.setup = setup;
    rig = new Rig(setup);
  }

  @AfterEach
  void nothingIsLeft() throws InterruptedException {
    rig.close();
  }
}

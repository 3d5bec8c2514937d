package io.rrdma.transport;

import io.rrdma.transport.poll.PollingLoop;
import io.rrdma.verbs.driver.Driver;

/** Makes every later turn of a loop throw. */
final class BrokenLoops implements Driver.Source {
  static void breakLoopOf(Connection connection) {
    PollingLoop loop = (PollingLoop) connection.loop();
    loop.execute(() -> loop.driver().add(new BrokenLoops()));
  }

  @Override
  public int tend(long nowNs) {
    throw new InternalError("made up");
  }

  @Override
  public boolean prepareToSleep() {
    return false;
  }
}

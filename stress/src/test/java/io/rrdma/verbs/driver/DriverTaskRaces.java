package io.rrdma.verbs.driver;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Mode;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.Signal;
import org.openjdk.jcstress.annotations.State;

@JCStressTest(Mode.Termination)
@Outcome(id = "TERMINATED", expect = ACCEPTABLE, desc = "Waking the peer first loses no wake-up")
@State
public class DriverTaskRaces {
  /** Shared, since it has a selector. Trials come one after another. */
  private static final Driver DRIVER = new Driver();

  private static final Runnable BELL = Thread::yield;

  private boolean published;

  @Actor
  public void loop() {
    DRIVER.lendTo(Thread.currentThread());
    while (!published) {
      DRIVER.sleep(Long.MAX_VALUE >> 2, () -> published);
    }
    DRIVER.onFirstSend(BELL);
  }

  @Signal
  public void producer() {
    published = true;
    DRIVER.wakeupToSend();
  }
}

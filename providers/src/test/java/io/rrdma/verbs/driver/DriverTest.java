package io.rrdma.verbs.driver;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

@SuppressWarnings("UnnecessaryLambda") // A bell is known by its identity.
class DriverTest {
  @AutoClose private final Driver driver = new Driver();
  private final List<String> events = new ArrayList<>();
  private final Runnable ada = bell("ada");
  private final Runnable bob = bell("bob");

  @Test
  void thePeerOfTheLastTwoTasksIsWokenOnceAheadOfTheNext() {
    rouseAndSend(ada, ada);
    assertEquals(List.of(), events);
    rouseAndSend(ada);
    assertEquals(List.of("ada"), events);
  }

  @Test
  void peersThatTakeTurnsAreLeftAsleep() {
    rouseAndSend(ada, bob, ada, bob, ada);
    assertEquals(List.of(), events);
  }

  @Test
  void aWrongGuessIsNotRepeated() {
    rouseAndSend(ada, ada, bob, bob);
    assertEquals(List.of("ada"), events);
  }

  @Test
  void tasksThatSendNothingEndTheGuess() {
    rouseAndSend(ada, ada, null, null, ada);
    assertEquals(List.of("ada"), events);
  }

  @Test
  void sendsThatNoOtherThreadCausedTeachNothing() {
    for (int i = 0; i < 3; i++) {
      sleepUntil(driver::wakeup);
      driver.onFirstSend(ada);
    }
    rouseAndSend(ada);
    assertEquals(List.of(), events);
  }

  @Test
  void aDriverThatIsAwakeWakesItsPeerItself() {
    rouseAndSend(ada, ada);
    driver.wakeupToSend();
    assertEquals(List.of(), events);
  }

  @Test
  void aBellThatThrowsStillLetsTheDriverWake() {
    Runnable broken =
        () -> {
          events.add("broken");
          throw new IllegalStateException("Thrown by the test");
        };
    rouseAndSend(broken, broken, broken);
    assertEquals(List.of("broken"), events);
  }

  @Test
  void aChoreRunsOnceBeforeTheSelectorIsAsked() {
    driver.defer(() -> !events.add("ada"));
    assertEquals(0, driver.poll(driver.nowNs()));
    assertEquals(List.of(), events);
    assertEquals(0, driver.poll(driver.nowNs() + Driver.SELECT_INTERVAL_NS));
    assertEquals(List.of("ada"), events);
    driver.defer(() -> !events.add("bob"));
    assertEquals(0, driver.sleep(0, () -> events.add("last look")));
    assertEquals(List.of("ada", "bob", "last look"), events);
  }

  @Test
  void aChoreThatFindsWorkPreventsTheSleep() {
    driver.defer(() -> true);
    assertEquals(1, driver.sleep(Long.MAX_VALUE >> 2, () -> false));
  }

  private Runnable bell(String name) {
    return () -> events.add(name);
  }

  /** For each bell: a sleep that another thread's two tasks end, and then a send, unless null. */
  private void rouseAndSend(@Nullable Runnable... bells) {
    for (Runnable bell : bells) {
      sleepUntil(
          () -> {
            driver.wakeupToSend();
            driver.wakeupToSend();
          });
      if (bell != null) {
        driver.onFirstSend(bell);
      }
    }
  }

  private void sleepUntil(Runnable waker) {
    driver.lendTo(Thread.currentThread());
    driver.sleep(
        Long.MAX_VALUE >> 2,
        () -> {
          CompletableFuture.runAsync(waker, Thread.ofPlatform()::start).join();
          return false;
        });
  }
}

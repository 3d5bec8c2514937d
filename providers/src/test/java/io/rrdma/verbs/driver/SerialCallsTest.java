package io.rrdma.verbs.driver;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.rrdma.testing.Await;
import io.rrdma.testing.Program;
import io.rrdma.verbs.RdmaException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The test's thread is the driver's, and runs both executors' tasks by hand. */
@Tag("host")
class SerialCallsTest {
  private final Queue<Runnable> turns = new ConcurrentLinkedQueue<>();
  private final Queue<Runnable> pool = new ArrayDeque<>();
  private final List<String> log = new CopyOnWriteArrayList<>();
  private final AtomicInteger refusalsOfTheDriver = new AtomicInteger();
  private int pending;
  private final SerialCalls calls = new SerialCalls(this::toDriver, change -> pending += change);

  @Test
  void aCallStartsOnlyWhenTheOneBeforeHasBeenDealtWith() {
    submit(pool::add, "a");
    submit(SerialCalls.HERE, "b");
    assertEquals(2, pending);
    assertEquals(List.of(), log);
    pool.remove().run();
    assertEquals(List.of("a"), log);
    turns.remove().run();
    assertEquals(List.of("a", "a: null", "b"), log);
    assertEndsWith("a", "a: null", "b", "b: null");
  }

  @Test
  void aCallThatAHandlerSubmitsWaitsForThatHandler() {
    calls.submit(
        SerialCalls.HERE,
        () -> {},
        _ -> {
          submit(SerialCalls.HERE, "b");
          log.add("handled");
        });
    assertEndsWith("handled", "b", "b: null");
  }

  @Test
  void neitherAFailedCallNorAFailedHandlerStopsTheQueue() {
    calls.submit(
        SerialCalls.HERE,
        SerialCallsTest::runOutOfMemory,
        failure -> {
          log.add(failure.reason().name());
          runOutOfMemory();
        });
    submit(pool::add, "b");
    assertThrows(OutOfMemoryError.class, turns.remove()::run);
    assertEndsWith("LIMIT_REACHED", "b", "b: null");
  }

  @Test
  void awaitingMakesEachCallOnceEvenIfItsExecutorNeverRuns() {
    submit(pool::add, "a");
    submit(pool::add, "b");
    calls.await();
    assertEquals(0, pending);
    assertEndsWith("a", "a: null", "b", "b: null");
  }

  @Test
  void aHandlerMayAwaitTheCallsBehindIt() {
    calls.submit(
        SerialCalls.HERE,
        () -> {},
        _ -> {
          calls.await();
          log.add("awaited");
        });
    submit(BlockingCalls.POOL, "b");
    assertEndsWith("b", "b: null", "awaited");
  }

  @Test
  void aCallIsMadeOnceIfItsExecutorThrowsBeforeOrAfterTakingIt() {
    submit(_ -> runOutOfMemory(), "a");
    submit(
        task -> {
          pool.add(task);
          runOutOfMemory();
        },
        "b");
    assertEndsWith("a", "a: null", "b", "b: null");
  }

  @Test
  void anotherThreadOffersAnOutcomeUntilTheDriverTakesIt() {
    refusalsOfTheDriver.set(20);
    submit(BlockingCalls.POOL, "a");
    Await.until("the outcome is queued", () -> !turns.isEmpty());
    assertEquals(List.of("a"), log);
    assertEndsWith("a", "a: null");
  }

  @Test
  void aBriefShortageLeavesTheOutcomeToALaterTurn() {
    refusalsOfTheDriver.set(1);
    submit(SerialCalls.HERE, "a");
    assertEquals(List.of("a"), log);
    assertEndsWith("a", "a: null");
  }

  @Test
  void theDriversThreadDoesNotWaitForMemoryThatNeverComes() {
    refusalsOfTheDriver.set(Integer.MAX_VALUE);
    submit(SerialCalls.HERE, "a");
    submit(_ -> runOutOfMemory(), "b");
    assertEndsWith("a", "a: null", "b", "b: null");
  }

  @Test
  void aCallIsMadeAndDealtWithWhileTheHeapIsReallyFull() {
    String said =
        Program.succeed(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-Xmx8m",
            "-XX:+UseSerialGC",
            "-cp",
            System.getProperty("java.class.path"),
            FullHeap.class.getName());
    assertEquals("made 2, handled 2, pending 0", said.strip());
  }

  /** Submits one call with memory to spare, and one with none. */
  static final class FullHeap {
    private static Object[] ballast;
    private static int made;
    private static int handled;
    private static int pending;

    private FullHeap() {}

    public static void main(String[] args) {
      SerialCalls calls = new SerialCalls(new Driver(), change -> pending += change);
      Executor threads = BlockingCalls.alone("call");
      Runnable call = () -> made++;
      Consumer<RdmaException> then = _ -> handled++;
      calls.submit(SerialCalls.HERE, call, then);
      calls.await();
      for (int size = 1 << 16; size > 0; ) {
        try {
          Object[] more = new Object[size];
          more[0] = ballast;
          ballast = more;
        } catch (OutOfMemoryError _) {
          size /= 2;
        }
      }
      calls.submit(threads, call, then);
      ballast = null;
      System.out.println("made " + made + ", handled " + handled + ", pending " + pending);
    }
  }

  private void submit(Executor where, String name) {
    calls.submit(where, () -> log.add(name), failure -> log.add(name + ": " + failure));
  }

  private void toDriver(Runnable task) {
    if (refusalsOfTheDriver.getAndDecrement() > 0) {
      runOutOfMemory();
    }
    turns.add(task);
  }

  private void assertEndsWith(String... expected) {
    while (!turns.isEmpty() || !pool.isEmpty()) {
      (turns.isEmpty() ? pool : turns).remove().run();
    }
    assertEquals(List.of(expected), log);
    assertEquals(0, pending);
  }

  private static void runOutOfMemory() {
    throw new OutOfMemoryError("injected");
  }
}

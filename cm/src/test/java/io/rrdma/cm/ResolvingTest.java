package io.rrdma.cm;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Await;
import io.rrdma.testing.TestEngine;
import io.rrdma.testing.TestNames;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.driver.BlockingCalls;
import java.net.InetAddress;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Host names and sources, on the engine that takes IP addresses and runs everywhere. */
@Tag("host")
class ResolvingTest {
  private final Side side = new Side(TestEngine.parse("iwarp"));
  private final Events requests = new Events();

  @AfterEach
  void close() {
    side.close();
    side.events.assertNoMore();
  }

  @Test
  void triesEachAddressOfAName() {
    Address listening = listen();
    Address named = Address.parse("iwarp://" + TestNames.TWO_ADDRESSES + ":" + listening.port());
    side.resolve(named, ConnectOptions.defaults()).connect(ConnectParameters.defaults());
    requests.take(CmEvent.ConnectRequest.class);
    assertEquals(listening, side.id.remoteAddress());
  }

  @Test
  void sendsFromTheSourceThatWasAskedFor() {
    ConnectOptions options =
        ConnectOptions.defaults()
            .withSource(InetAddress.ofLiteral("127.0.0.3"))
            .withTypeOfService(32);
    side.resolve(listen(), options).connect(ConnectParameters.defaults());
    assertEquals("127.0.0.3", side.id.localAddress().host());
    assertEquals(
        side.id.localAddress(), requests.take(CmEvent.ConnectRequest.class).id().remoteAddress());
  }

  @Test
  void anUnknownNameIsNamed() {
    Address unknown = Address.parse("iwarp://nowhere.test:1");
    side.manager.resolve(unknown, ConnectOptions.defaults(), side.events);
    RdmaException cause = side.events.take(CmEvent.Failed.class).cause();
    assertEquals(Reason.UNREACHABLE, cause.reason());
    assertTrue(cause.getMessage().contains("nowhere.test"), cause.getMessage());
    assertEquals(
        Reason.UNREACHABLE,
        assertThrows(RdmaException.class, () -> side.manager.listen(unknown, requests)).reason());
  }

  @Test
  void theTimeOutCoversANameServerThatHangs() {
    side.manager.resolve(
        Address.parse("iwarp://" + TestNames.SLOW + ":1"),
        ConnectOptions.defaults().withTimeout(Duration.ofMillis(20)),
        side.events);
    try {
      assertEquals(Reason.TIMED_OUT, side.events.take(CmEvent.Failed.class).cause().reason());
    } finally {
      TestNames.ANSWERS.release();
    }
  }

  @Test
  void slowLookUpsHoldUpNoOtherCallAndTakeOneThreadForEachAddress() {
    int names = 8;
    try {
      for (int i = 0; i < 10 * names; i++) {
        Address slow = Address.parse("iwarp://n" + i % names + "." + TestNames.SLOW + ":1");
        side.manager.resolve(slow, ConnectOptions.defaults(), _ -> {});
      }
      Await.until("every name is asked for", () -> TestNames.ANSWERS.getQueueLength() == names);
      Await.until("a control call is made", BlockingCalls.start(() -> true)::isDone);
      side.resolve(
          Address.parse("iwarp://" + TestNames.TWO_ADDRESSES + ":" + listen().port()),
          ConnectOptions.defaults());
      Await.until("no more threads than addresses look up", () -> lookUpThreads() == names);
    } finally {
      TestNames.ANSWERS.release(names);
    }
    Await.until("the threads end", () -> lookUpThreads() == 0);
  }

  @Test
  void refusesABareAddressAndPortZero() {
    for (String text : new String[] {"127.0.0.1:1", "iwarp://127.0.0.1:0"}) {
      Address address = Address.parse(text);
      RdmaException refusal =
          assertThrows(
              RdmaException.class,
              () -> side.manager.resolve(address, ConnectOptions.defaults(), side.events));
      assertEquals(Reason.BAD_ADDRESS, refusal.reason());
    }
  }

  private Address listen() {
    return side.manager.listen(Address.parse("iwarp://127.0.0.1:0"), requests).address();
  }

  private static long lookUpThreads() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().equals("rrdma-look-up"))
        .count();
  }
}

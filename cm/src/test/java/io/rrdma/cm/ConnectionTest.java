package io.rrdma.cm;

import static io.rrdma.cm.ConnectParameters.defaults;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.cm.CmEvent.ConnectRequest;
import io.rrdma.cm.CmEvent.Disconnected;
import io.rrdma.cm.CmEvent.Established;
import io.rrdma.cm.CmEvent.Failed;
import io.rrdma.cm.CmEvent.Rejected;
import io.rrdma.cm.CmEvent.Resolved;
import io.rrdma.testing.Await;
import io.rrdma.testing.TestEngine;
import io.rrdma.verbs.Completion;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

@ParameterizedClass
@MethodSource("io.rrdma.testing.TestEngine#all")
class ConnectionTest {
  private static final ConnectOptions PATIENT =
      ConnectOptions.defaults().withTimeout(Await.PATIENCE);

  private final TestEngine engine;
  private final Side server;
  private final Side client;
  private final CmListener listener;
  private final List<Side> taken = new ArrayList<>();

  ConnectionTest(TestEngine engine) {
    this.engine = engine;
    server = new Side(engine);
    client = new Side(engine);
    listener = server.manager.listen(newAddress(), Await.PATIENCE, server.events);
  }

  @AfterEach
  void noEventIsLeft() {
    client.close();
    server.close();
    client.events.assertNoMore();
  }

  @Test
  void carriesPrivateDataAndReadDepthsBothWays() {
    ConnectRequest request = request(defaults().withPrivateData(bytes(56)).withReadDepths(2, 5));
    assertArrayEquals(bytes(56), Arrays.copyOf(request.parameters().privateData(), 56));
    // Intel's iWARP driver tells neither end what the other one asked for.
    var device = request.id().device().attributes();
    boolean agrees = !device.iwarp() || device.vendorId() != 0x8086;
    if (agrees) {
      assertEquals(5, request.parameters().initiatorDepth());
      assertEquals(2, request.parameters().responderResources());
    }

    server
        .prepare(request.id())
        .accept(defaults().withPrivateData(bytes(196)).withReadDepths(2, 2));
    ConnectParameters answer = client.events.take(Established.class).parameters();
    assertArrayEquals(bytes(196), Arrays.copyOf(answer.privateData(), 196));
    assertEquals(2, answer.initiatorDepth());
    assertEquals(agrees ? 2 : 5, answer.responderResources());

    client.send(10);
    assertEquals(10, server.completion().length());
    server.events.take(Established.class);
    assertEquals(CmId.State.ESTABLISHED, server.id.state());
    assertEquals(listener.address(), client.id.remoteAddress());
  }

  @Test
  void aRejectionCarriesItsReason() {
    CmId incoming = request(defaults()).id();
    incoming.reject(bytes(148));
    assertArrayEquals(
        bytes(148), Arrays.copyOf(client.events.take(Rejected.class).privateData(), 148));
    assertEquals(CmId.State.FAILED, client.id.state());
    assertEquals(CmId.State.CLOSED, incoming.state());
  }

  @Test
  void closingARequestRejectsIt() {
    request(defaults()).id().close();
    client.events.take(Rejected.class);
  }

  @Test
  void aHandlerThatThrowsRejectsItsRequest() {
    CmListener throwing =
        server.manager.listen(
            newAddress(),
            _ -> {
              throw new IllegalStateException("expected by the test");
            });
    client.resolve(throwing.address(), PATIENT).connect(defaults());
    client.events.take(Rejected.class);
  }

  @Test
  void aDisconnectReachesBothEndsOnceAndFlushesThem() {
    establish();
    client.id.disconnect();
    client.id.disconnect();
    assertNull(client.events.take(Disconnected.class).cause());
    server.events.take(Disconnected.class);
    server.id.disconnect();
    if (!engine.adapterTestMode()) { // That mode may withhold flushes.
      assertEquals(Completion.Status.FLUSHED, client.completion().status());
      assertEquals(Completion.Status.FLUSHED, server.completion().status());
    }
    server.manager.close();
    server.events.assertNoMore();
  }

  @Test
  void closingAnIdTellsOnlyThePeer() {
    establish();
    client.id.close();
    server.events.take(Disconnected.class);
    assertRefused(Reason.CLOSED, () -> client.id.connect(defaults()));
  }

  @Test
  void closingAManagerEndsItsConnectionsAndRefusesCalls() {
    establish();
    server.manager.close();
    client.events.take(Disconnected.class);
    assertEquals(CmId.State.CLOSED, server.id.state());
    server.events.assertNoMore();
    server.thread.close();
    server.id.close();
    listener.close();
    assertRefused(Reason.CLOSED, () -> server.manager.listen(newAddress(), server.events));
  }

  @Test
  void noEventComesFromInsideItsCall() {
    establish();
    int eventsInside =
        CompletableFuture.supplyAsync(
                () -> {
                  client.id.disconnect();
                  return client.events.size();
                },
                client.thread.driver())
            .join();
    assertEquals(0, eventsInside);
    client.events.take(Disconnected.class);
  }

  @Test
  void anIdsEventsCanBeRedirected() {
    establish();
    Events own = new Events();
    server.id.onEvent(own);
    client.id.close();
    own.take(Disconnected.class);
    server.events.assertNoMore();
  }

  @Test
  void aClosedListenerKeepsItsConnectionsAndTakesNoMore() {
    establish();
    listener.close();
    client.send(3);
    assertEquals(3, server.completion().length());
    assertEquals(Reason.NO_LISTENER, failureOf(listener.address(), PATIENT).reason());
  }

  @Test
  void aChooserNamesWhichOfAListenerAndItsJoinersTakesEachRequest() {
    try (Side joiner = new Side(engine)) {
      CmListener share = joiner.manager.join(listener, joiner.events);
      listener.dealBy(() -> share);
      assertEquals(List.of(0, 3), deal(3, server, joiner));
      listener.dealBy(() -> listener);
      assertEquals(List.of(3, 3), deal(3, server, joiner));
    }
  }

  @Test
  void sharesTakeTurnsIfTheChooserNamesNoneOrThrows() {
    try (Side joiner = new Side(engine)) {
      joiner.manager.join(listener, joiner.events);
      listener.dealBy(() -> null);
      assertEquals(List.of(1, 1), deal(2, server, joiner));
      listener.dealBy(
          () -> {
            throw new IllegalStateException("expected by the test");
          });
      assertEquals(List.of(2, 2), deal(2, server, joiner));
    }
  }

  @Test
  void aChosenShareThatHasEndedIsPassedOver() {
    try (Side joiner = new Side(engine)) {
      CmListener closed = joiner.manager.join(listener, joiner.events);
      closed.close();
      listener.dealBy(() -> closed);
      assertEquals(List.of(1, 0), deal(1, server, joiner));
      CmListener orphaned = joiner.manager.join(listener, joiner.events);
      joiner.manager.close();
      listener.dealBy(() -> orphaned);
      assertEquals(List.of(2, 0), deal(1, server, joiner));
    }
  }

  @Test
  void aHandlerMayCloseItsIdAndThenItsManager() {
    CompletableFuture<CmEvent> handled = new CompletableFuture<>();
    CmId incoming = request(defaults()).id();
    client.id.onEvent(
        event -> {
          event.id().close();
          client.manager.close();
          handled.complete(event);
        });
    server.prepare(incoming).accept(defaults());
    Await.until("the handler has returned", handled::isDone);
    assertInstanceOf(Established.class, handled.join());
    client.thread.close();
    assertEquals(0, client.thread.driver().errors().total());
  }

  @Test
  void anAddressHasOneListenerAtATime() {
    assertRefused(
        Reason.ADDRESS_IN_USE, () -> client.manager.listen(listener.address(), client.events));
    listener.close();
    assertEquals(
        listener.address(), client.manager.listen(listener.address(), client.events).address());
  }

  @Test
  void anUnansweredRequestIsRejectedAtItsDeadline() {
    CmListener hasty = server.manager.listen(newAddress(), Duration.ofMillis(50), server.events);
    client.resolve(hasty.address(), PATIENT).connect(defaults());
    CmId incoming = server.events.take(ConnectRequest.class).id();
    assertEquals(Reason.TIMED_OUT, server.events.take(Failed.class).cause().reason());
    client.events.take(Rejected.class);
    incoming.accept(defaults());
    assertEquals(CmId.State.FAILED, incoming.state());
  }

  @Test
  void aConnectThatGetsNoAnswerTimesOut() {
    RdmaException cause =
        failureOf(listener.address(), PATIENT.withTimeout(Duration.ofMillis(200)));
    assertEquals(Reason.TIMED_OUT, cause.reason());
    assertTrue(cause.getMessage().contains("200 ms"), cause.getMessage());
  }

  @Test
  void refusesCallsOutOfOrderAndStaysUsable() {
    CmId id = client.manager.resolve(listener.address(), PATIENT, client.events);
    client.events.take(Resolved.class);
    assertRefused(Reason.INVALID_STATE, () -> id.connect(defaults()));
    client.prepare(id);
    QueuePairConfig config = client.queuePair.config();
    assertRefused(
        Reason.INVALID_STATE,
        () -> id.createQueuePair(id.device().allocateProtectionDomain(), config));
    assertRefused(Reason.INVALID_STATE, () -> id.accept(defaults()));
    assertRefused(Reason.INVALID_STATE, () -> id.reject(new byte[0]));
    assertRefused(Reason.INVALID_ARGUMENT, () -> id.connect(defaults().withPrivateData(bytes(57))));
    id.disconnect();
    id.connect(defaults());
    assertRefused(Reason.INVALID_STATE, () -> id.connect(defaults()));

    CmId incoming = server.events.take(ConnectRequest.class).id();
    assertRefused(Reason.INVALID_ARGUMENT, () -> incoming.reject(bytes(149)));
    assertRefused(Reason.INVALID_ARGUMENT, () -> defaults().withPrivateData(bytes(197)));
    server.prepare(incoming).accept(defaults());
    client.events.take(Established.class);
  }

  private Address newAddress() {
    return Address.parse(engine.newAddress());
  }

  private ConnectRequest request(ConnectParameters parameters) {
    client.resolve(listener.address(), PATIENT).connect(parameters);
    return server.events.take(ConnectRequest.class);
  }

  /** Connects so many new peers, and returns how many requests each side has had in all. */
  private List<Integer> deal(int peers, Side first, Side second) {
    for (int i = 0; i < peers; i++) {
      try (Side peer = new Side(engine)) {
        peer.resolve(listener.address(), PATIENT).connect(defaults());
        Await.until("a side has the request", () -> first.events.size() + second.events.size() > 0);
        Side taker = first.events.size() > 0 ? first : second;
        taker.events.take(ConnectRequest.class).id().reject(new byte[] {1});
        peer.events.take(Rejected.class);
        taken.add(taker);
      }
    }
    return List.of(Collections.frequency(taken, first), Collections.frequency(taken, second));
  }

  private void establish() {
    server.prepare(request(defaults()).id()).accept(defaults());
    client.events.take(Established.class);
    server.events.take(Established.class);
  }

  /** Goes as far as it can, since engines differ in which step notices a failure. */
  private RdmaException failureOf(Address address, ConnectOptions options) {
    CompletableFuture<CmEvent> end = new CompletableFuture<>();
    try (Side side = new Side(engine)) {
      side.manager.resolve(
          address,
          options,
          event -> {
            if (event instanceof Resolved) {
              side.prepare(event.id()).connect(defaults());
            } else {
              end.complete(event);
            }
          });
      assertFalse(end.join() instanceof Established);
      return ((Failed) end.join()).cause();
    }
  }

  private static void assertRefused(Reason reason, Executable call) {
    assertEquals(reason, assertThrows(RdmaException.class, call).reason());
  }

  private static byte[] bytes(int length) {
    byte[] bytes = new byte[length];
    new Random(length).nextBytes(bytes);
    return bytes;
  }
}

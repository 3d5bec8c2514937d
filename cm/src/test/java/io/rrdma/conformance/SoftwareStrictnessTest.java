package io.rrdma.conformance;

import static io.rrdma.verbs.Completion.Kind.RECEIVE;
import static io.rrdma.verbs.Completion.Kind.SEND;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rrdma.cm.CmEvent;
import io.rrdma.verbs.Completion;
import io.rrdma.verbs.Completion.Status;
import io.rrdma.verbs.CompletionQueue;
import io.rrdma.verbs.DeviceEvent;
import io.rrdma.verbs.MemoryAccess;
import io.rrdma.verbs.MemoryRegion;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.ReceiveRequest;
import io.rrdma.verbs.SendRequest;
import io.rrdma.verbs.Transition;
import java.lang.foreign.Arena;
import java.util.List;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Rules that only some adapters enforce, and the software core always. Its indices start three
 * short of 2^32, and in the adapter test mode of 2^31, so each case here crosses a wrap.
 */
@Tag("host")
class SoftwareStrictnessTest extends Conformance {
  @BeforeEach
  void onlyInSoftware() {
    assumeTrue(isSoftware(), "adapters differ");
  }

  @Test
  void aSendHoldsItsSlotUntilItsCompletionIsPolled() {
    for (int i = 0; i < Side.DEPTH; i++) {
      server.receive(i, 0, 8);
      client.send(i, 0, 8);
      server.expect(i, RECEIVE);
    }
    assertRefused(Reason.QUEUE_FULL, () -> client.send(99, 0, 8));
    client.expect(0, SEND);
    settle();
    assertRefused(Reason.QUEUE_FULL, () -> client.send(99, 0, 8));
  }

  @Test
  void aQueueFullOfUnsignalledSendsIsStuck() {
    for (int i = 0; i < Side.DEPTH; i++) {
      server.receive(i, 0, 8);
      client.queuePair.post(client.sendOf(i, 0, 8).unsignalled());
      server.expect(i, RECEIVE);
    }
    client.expectNothing();
    assertRefused(Reason.QUEUE_FULL, () -> client.send(99, 0, 8));
  }

  @Test
  void anOverrunKillsTheCompletionQueueAndItsQueuePair() {
    CompletionQueue small = server.own(server.device.createCompletionQueue(4, () -> {}));
    rig.connect(
        Rig.STRICT, side -> side.equals(server) ? QueuePairConfig.of(small, 8, 8) : side.config());
    for (int i = 0; i <= small.capacity(); i++) {
      server.receive(i, 0, 8);
      client.send(i, 0, 8);
    }
    server.awaitEvent(DeviceEvent.Type.CQ_ERROR);
    assertRefused(Reason.DEVICE_FAILED, () -> small.poll(_ -> {}, 1));
    server.awaitError();
  }

  @Test
  void destroyingAQueuePairRemovesItsCompletionsAndNoOthers() {
    QueuePair doomed = client.queuePair;
    QueuePair doomedPeer = server.queuePair;
    rig.connect(Rig.STRICT, Side::config);
    for (int i = 0; i < 6; i++) {
      doomedPeer.post(new ReceiveRequest().receive(-1).segment(server.region, 0, 8));
      doomed.post(client.sendOf(-1, 0, 8));
      server.expect(-1, RECEIVE);
      server.receive(i, 0, 8);
      client.send(i, 0, 8);
      server.expect(i, RECEIVE);
    }
    doomed.close();
    for (int i = 0; i < 6; i++) {
      client.expect(i, SEND);
    }
    client.expectNothing();
  }

  @Test
  void aSendCompletesAfterTheReadBeforeIt() {
    server.receive(2, 0, 8);
    client.queuePair.post(
        new SendRequest()
            .read(1, server.address(8), server.key())
            .segment(client.region, 8, 900_000)
            .next(client.sendOf(2, 0, 8)));
    client.expect(1, Completion.Kind.READ);
    client.expect(2, SEND);
  }

  @Test
  void bothEndsAreToldWhyAConnectionFailed() {
    client.queuePair.post(
        new SendRequest()
            .write(1, server.address(Side.BYTES), server.key())
            .segment(client.region, 0, 1));
    for (BlockingQueue<CmEvent> events : List.of(rig.clientEvents, rig.serverEvents)) {
      RdmaException cause = Rig.await(events, CmEvent.Disconnected.class).cause();
      assertEquals(Reason.ACCESS_DENIED, cause.reason());
    }
    server.awaitEvent(DeviceEvent.Type.QP_ACCESS_ERROR);
  }

  @Test
  void aReceiveTooShortOrNotWritableSaysSo() {
    server.receive(1, 0, 20_000);
    client.send(1, 0, 20_001);
    server.expect(1, Status.LOCAL_LENGTH_ERROR);

    rig.connect(Rig.STRICT, Side::config);
    server.queuePair.post(new ReceiveRequest().receive(2).segment(server.page(), 0, 8));
    client.send(2, 0, 8);
    server.expect(2, Status.LOCAL_PROTECTION_ERROR);
  }

  @Test
  void aReceiveWhoseRegionWasClosedAfterItsPostIsNotFilled() {
    server.receive(1, 8192, 8);
    MemoryRegion page = server.page(MemoryAccess.LOCAL_WRITE);
    server.queuePair.post(new ReceiveRequest().receive(2).segment(page, 0, 8));
    page.close();
    byte[] sent = client.fill(0, 8, 1);
    client.send(1, 0, 8);
    server.expect(1, RECEIVE);
    assertArrayEquals(sent, server.bytes(8192, 8));
    client.send(2, 0, 8);
    server.expect(2, Status.LOCAL_PROTECTION_ERROR);
    assertArrayEquals(new byte[8], server.bytes(0, 8));
  }

  @Test
  void aReceivePastItsRegionsEndIsNotFilled() {
    MemoryRegion page = server.page(MemoryAccess.LOCAL_WRITE);
    server.queuePair.post(new ReceiveRequest().receive(1).segment(page, 0, 8));
    server.queuePair.post(
        new ReceiveRequest().receive(2).segment(page.address() + 4092, 8, page.localKey()));
    client.fill(0, 8, 1);
    client.send(1, 0, 8);
    client.send(2, 0, 8);
    server.expect(1, RECEIVE);
    server.expect(2, Status.LOCAL_PROTECTION_ERROR);
    assertArrayEquals(new byte[8], server.bytes(4092, 8));
  }

  @Test
  void aKeyThatHasJustServedASendIsRefusedOnceClosed() {
    MemoryRegion page = server.page();
    SendRequest send = new SendRequest().send(1).segment(page, 0, 64);
    client.receive(1, 0, 64);
    client.receive(2, 0, 64);
    server.queuePair.post(send);
    server.expect(1, SEND);
    page.close();
    server.queuePair.post(send);
    server.expect(1, Status.LOCAL_PROTECTION_ERROR);
  }

  @Test
  void memoryThatWasUnmappedWhileRegisteredFailsTheRequest() {
    MemoryRegion region;
    try (Arena arena = Arena.ofShared()) {
      region = client.own(client.domain.register(arena.allocate(64), Set.of()));
    }
    client.queuePair.post(new SendRequest().send(1).segment(region, 0, 64));
    client.expect(1, Status.LOCAL_PROTECTION_ERROR);
  }

  @Test
  void confinedAndReadOnlyMemoryAreRefusedAtRegistration() {
    try (Arena arena = Arena.ofConfined()) {
      assertRefused(
          Reason.INVALID_ARGUMENT, () -> client.domain.register(arena.allocate(8), Set.of()));
    }
    assertRefused(
        Reason.INVALID_ARGUMENT,
        () -> client.domain.register(client.memory.asReadOnly(), Set.of(MemoryAccess.LOCAL_WRITE)));
  }

  @Test
  void aPostAfterAnErrorIsFlushedExceptInTheAdapterTestMode() {
    client.receive(1, 0, 8);
    client.queuePair.modify(new Transition.ToError());
    client.expect(1, Status.FLUSHED);
    client.queuePair.post(client.sendOf(2, 0, 8).unsignalled());
    if (engine.adapterTestMode()) {
      for (int i = 0; i < 100; i++) {
        client.expectNothing();
      }
    } else {
      client.expect(2, Status.FLUSHED);
    }
  }
}

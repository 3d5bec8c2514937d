package io.rrdma.conformance;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rrdma.verbs.Capability;
import io.rrdma.verbs.Completion;
import io.rrdma.verbs.DeviceAttributes;
import io.rrdma.verbs.MemoryAccess;
import io.rrdma.verbs.PostException;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.ReceiveRequest;
import io.rrdma.verbs.SendRequest;
import io.rrdma.verbs.Transition;
import java.lang.foreign.MemorySegment;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Calls that every device refuses, after which everything still works. */
class RefusalTest extends Conformance {
  @Test
  void aFullReceiveQueueRefusesTheRestOfAChain() {
    int depth = server.queuePair.config().receiveDepth();
    ReceiveRequest chain = null;
    for (int i = depth; i >= 0; i--) {
      chain = new ReceiveRequest().receive(i).segment(server.region, 0, 8).next(chain);
    }
    ReceiveRequest first = chain;

    PostException refusal = assertThrows(PostException.class, () -> server.queuePair.post(first));
    assertEquals(Reason.QUEUE_FULL, refusal.reason());
    assertEquals(depth, refusal.posted());
    client.send(1, 0, 8);
    server.expect(0, Completion.Kind.RECEIVE);
  }

  @Test
  void tooManySegmentsAreRefused() {
    SendRequest request = new SendRequest().send(1);
    for (int i = 0; i <= client.queuePair.config().maxSegments(); i++) {
      request.segment(client.region, i, 1);
    }
    assertEquals(
        0, assertThrows(PostException.class, () -> client.queuePair.post(request)).posted());
    settle();
  }

  @Test
  void tooMuchInlineDataIsRefused() {
    SendRequest request = client.sendOf(1, 0, 8192).inline();
    assertEquals(
        0, assertThrows(PostException.class, () -> client.queuePair.post(request)).posted());
    settle();
  }

  @Test
  void whatIsInUseCannotBeClosed() {
    assertRefused(Reason.IN_USE, client.completions::close);
    assertRefused(Reason.IN_USE, client.domain::close);
    settle();
  }

  @Test
  void remoteWritesNeedLocalWrite() {
    assertRefused(Reason.INVALID_ARGUMENT, () -> client.page(MemoryAccess.REMOTE_WRITE));
  }

  @Test
  void heapMemoryCannotBeRegistered() {
    assertRefused(
        Reason.INVALID_ARGUMENT,
        () -> client.domain.register(MemorySegment.ofArray(new byte[8]), Set.of()));
  }

  @Test
  void queuesBeyondTheDevicesLimitsAreRefused() {
    DeviceAttributes limits = client.device.attributes();
    QueuePairConfig deep = client.config().withDepths(4 * limits.maxQueueDepth(), 1);
    assertThrows(RdmaException.class, () -> client.domain.createQueuePair(deep));
    assertThrows(
        RdmaException.class,
        () -> client.device.createCompletionQueue(limits.maxCompletionEntries() + 1, () -> {}));
  }

  @Test
  void aClosedQueuePairRefusesPostsAndClosesAgainQuietly() {
    client.queuePair.close();
    client.queuePair.close();
    assertRefused(Reason.CLOSED, () -> client.send(1, 0, 8));
    assertRefused(Reason.CLOSED, () -> client.receive(1, 0, 8));
  }

  @Test
  void aStateCannotBeSkipped() {
    assumeTrue(client.device.supports(Capability.MANUAL_CONNECTION), "connects by manager only");
    QueuePair fresh = client.own(client.domain.createQueuePair(client.config()));
    Transition toSend = new Transition.ToReadyToSend(0, 14, 7, 0, 1);

    assertThrows(RdmaException.class, () -> fresh.modify(toSend));
    assertEquals(QueuePair.State.RESET, fresh.state());
    fresh.modify(new Transition.ToInit(1, Set.of()));
    assertThrows(RdmaException.class, () -> fresh.modify(toSend));
    assertEquals(QueuePair.State.INIT, fresh.state());
    assertThrows(PostException.class, () -> fresh.post(client.sendOf(1, 0, 8)));
  }
}

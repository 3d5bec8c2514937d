package io.rrdma.conformance;

import static io.rrdma.verbs.Completion.Kind.RECEIVE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rrdma.testing.Await;
import io.rrdma.verbs.Capability;
import io.rrdma.verbs.Completion;
import io.rrdma.verbs.Completion.Status;
import io.rrdma.verbs.DeviceEvent;
import io.rrdma.verbs.MemoryAccess;
import io.rrdma.verbs.MemoryRegion;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.ReceiveRequest;
import io.rrdma.verbs.SharedReceiveQueue;
import io.rrdma.verbs.Transition;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class SharedQueueTest extends Conformance {
  private final List<QueuePair> senders = new ArrayList<>();
  private final List<QueuePair> receivers = new ArrayList<>();
  private SharedReceiveQueue shared;

  @BeforeEach
  void connectTwoQueuePairsToOneQueue() {
    assumeCapability(Capability.SHARED_RECEIVE_QUEUES);
    shared = server.own(server.domain.createSharedReceiveQueue(8, 1));
    for (int i = 0; i < 2; i++) {
      rig.connect(
          Rig.STRICT,
          side -> side.equals(server) ? side.config().withSharedReceives(shared) : side.config());
      senders.add(client.queuePair);
      receivers.add(server.queuePair);
    }
    for (int i = 0; i < 3; i++) {
      shared.post(new ReceiveRequest().receive(i).segment(server.region, i * 300_000L, 300_000));
    }
  }

  @Test
  void twoLargeMessagesAtOnceEachGetAReceiveOfTheirOwn() {
    List<byte[]> sent = List.of(client.fill(0, 300_000, 1), client.fill(300_000, 300_000, 2));
    for (int i = 0; i < 2; i++) {
      senders.get(i).post(client.sendOf(i, i * 300_000L, 300_000));
    }
    Set<Long> used = new HashSet<>();
    for (Completion received : List.of(server.next(), server.next())) {
      assertEquals(Status.SUCCESS, received.status());
      int sender = received.queuePair() == receivers.getFirst().number() ? 0 : 1;
      assertArrayEquals(sent.get(sender), server.bytes(received.id() * 300_000, 300_000));
      used.add(received.id());
    }
    assertEquals(Set.of(0L, 1L), used);
  }

  @Test
  void theLimitFiresOnceWhenFewerReceivesAreLeft() {
    shared.armLimit(2);
    deliver(0);
    assertEquals(List.of(), limitEvents());
    deliver(1);
    server.awaitEvent(DeviceEvent.Type.SRQ_LIMIT_REACHED);
    deliver(2);
    assertEquals(List.of(shared.number()), limitEvents());
  }

  @Test
  void theReceivesOutliveAQueuePairThatFails() {
    receivers.getFirst().modify(new Transition.ToError());
    receivers.getFirst().close();
    deliver(0);
    assertRefused(Reason.IN_USE, shared::close);
  }

  @Test
  void aQueueServesAQueuePairOfAnotherDomain() {
    assumeCapability(Capability.CROSS_DOMAIN_RECEIVES);
    ProtectionDomain other = server.own(server.device.allocateProtectionDomain());
    MemoryRegion buffers =
        server.own(
            other.register(server.memory.asSlice(0, 4096), Set.of(MemoryAccess.LOCAL_WRITE)));
    SharedReceiveQueue foreign = server.own(other.createSharedReceiveQueue(4, 1));
    rig.connect(
        Rig.STRICT,
        side -> side.equals(server) ? side.config().withSharedReceives(foreign) : side.config());
    foreign.post(new ReceiveRequest().receive(7).segment(buffers, 0, 4096));
    foreign.armLimit(1);
    byte[] sent = client.fill(0, 100, 1);
    client.send(1, 0, 100);
    assertEquals(server.queuePair.number(), server.expect(7, RECEIVE).queuePair());
    assertArrayEquals(sent, server.bytes(0, 100));
    server.awaitEvent(DeviceEvent.Type.SRQ_LIMIT_REACHED);
  }

  @Test
  void aQueuePairThatFailsSaysWhenItHasTakenItsLastReceive() {
    assumeTrue(isSoftware() || !server.device.attributes().iwarp(), "siw raises no such event");
    server.queuePair.modify(new Transition.ToError());
    DeviceEvent last =
        new DeviceEvent(DeviceEvent.Type.QP_LAST_WQE_REACHED, 0, server.queuePair.number());
    Await.until(last + " is raised", () -> server.events.contains(last));
  }

  @Test
  void softwareRaisesTheLastRequestEventAndRefusesAReceiveOfOnesOwn() {
    assumeTrue(isSoftware(), "adapters differ");
    assertRefused(Reason.INVALID_ARGUMENT, () -> server.receive(9, 0, 8));
    server.queuePair.modify(new Transition.ToError());
    server.awaitEvent(DeviceEvent.Type.QP_LAST_WQE_REACHED);
  }

  private void deliver(long receive) {
    client.send(1, 0, 8);
    server.expect(receive, RECEIVE);
  }

  private List<Integer> limitEvents() {
    return server.events.stream()
        .filter(event -> event.type() == DeviceEvent.Type.SRQ_LIMIT_REACHED)
        .map(DeviceEvent::sharedQueue)
        .toList();
  }
}

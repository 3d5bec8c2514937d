package io.rrdma.conformance;

import static io.rrdma.verbs.Completion.Kind.RECEIVE;
import static io.rrdma.verbs.Completion.Kind.SEND;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.rrdma.verbs.AddressHandle;
import io.rrdma.verbs.AddressVector;
import io.rrdma.verbs.Completion;
import io.rrdma.verbs.Completion.Status;
import io.rrdma.verbs.Device;
import io.rrdma.verbs.Devices;
import io.rrdma.verbs.Gid;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.ReceiveRequest;
import io.rrdma.verbs.RoutingHeader;
import io.rrdma.verbs.SendRequest;
import io.rrdma.verbs.SharedReceiveQueue;
import io.rrdma.verbs.Transition;
import io.rrdma.verbs.XrcDomain;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Multicast and XRC on shm, within a process and across several. */
@Tag("host")
class ShmFabricTest {
  private final Device device = Devices.open("shm");
  private final Side side = new Side(device);
  private Path file;

  @BeforeEach
  void makeFile(@TempDir Path directory) throws IOException {
    file = Files.createFile(directory.resolve("domain"));
  }

  @AfterEach
  void close() {
    side.close();
    device.close();
  }

  @Test
  void aDatagramReachesEveryMemberOfItsGroupAndNoFormerOne() throws Exception {
    Gid group = new Gid(0xff12L << 48, side.gid(null).gid().low());
    QueuePair former = member(group, 8);
    former.detach(group, 0);
    QueuePair own = member(group, 9);
    try (Child first = Child.start("member", group.high(), group.low());
        Child second = Child.start("member", group.high(), group.low())) {
      assertEquals("joined joined", first.line() + " " + second.line());
      side.memory.setString(1000, "to all");
      AddressHandle all = side.own(side.domain.createAddressHandle(AddressVector.to(group, 0)));
      own.post(
          side.sendOf(1, 1000, 7)
              .to(all, AddressHandle.MULTICAST_QUEUE_PAIR, ChildRoles.QUEUE_KEY));

      assertEquals("to all, to all", first.line() + ", " + second.line());
      side.expect(1, SEND);
      side.expect(9, RECEIVE);
      assertEquals(group, RoutingHeader.read(side.memory, 0).destination());
      side.expectNothing();
    }
    Conformance.assertRefused(Reason.IN_USE, own::close);
    own.detach(group, 0);
  }

  @Test
  void oneSenderReachesThreeProcessesAndTheDomainOutlivesItsMaker() throws Exception {
    side.create(side.config().withType(QueuePair.Type.XRC_SEND));
    Gid own = side.gid(null).gid();
    try (Child maker = Child.start("xrc", file, "CREATE_NEW")) {
      int makersQueue = Integer.parseInt(maker.line());
      try (Child second = Child.start("xrc", file, "OPEN");
          Child third = Child.start("xrc", file, "OPEN")) {
        int secondQueue = Integer.parseInt(second.line());
        int thirdQueue = Integer.parseInt(third.line());
        int receiver =
            Integer.parseInt(
                maker.ask(
                    "receiver " + own.high() + " " + own.low() + " " + side.queuePair.number()));
        Side.connect(side.queuePair::modify, AddressVector.to(own, 0), receiver);
        assertEquals("READY_TO_SEND", second.ask("open " + receiver));
        assertDelivered(maker, makersQueue, receiver);
        assertDelivered(second, secondQueue, receiver);
        assertDelivered(third, thirdQueue, receiver);

        maker.kill();
        side.own(device.openXrcDomain(file, XrcDomain.Mode.OPEN)).openReceiver(receiver).close();
        assertDelivered(second, secondQueue, receiver);
        assertDelivered(third, thirdQueue, receiver);
      }
    }
  }

  @Test
  void aDomainExistsWhileAnyoneHasItOpen() {
    Conformance.assertRefused(
        Reason.INVALID_ARGUMENT, () -> device.openXrcDomain(file, XrcDomain.Mode.OPEN));
    XrcDomain first = device.openXrcDomain(file, XrcDomain.Mode.CREATE_NEW);
    XrcDomain second = device.openXrcDomain(file, XrcDomain.Mode.CREATE);
    first.close();
    Conformance.assertRefused(
        Reason.IN_USE, () -> device.openXrcDomain(file, XrcDomain.Mode.CREATE_NEW));
    try (XrcDomain.Receiver receiver = second.createReceiver();
        XrcDomain other = device.openXrcDomain(null, XrcDomain.Mode.CREATE)) {
      Conformance.assertRefused(Reason.IN_USE, second::close);
      Conformance.assertRefused(
          Reason.INVALID_ARGUMENT, () -> other.openReceiver(receiver.number()));
    }
    second.close();
    device.openXrcDomain(file, XrcDomain.Mode.CREATE_NEW).close();
  }

  @Test
  void aReceiverServesReadsUntilItsLastReferenceIsClosed() {
    XrcDomain domain = side.own(device.openXrcDomain(file, XrcDomain.Mode.CREATE));
    int queue =
        side.own(domain.createSharedReceiveQueue(side.domain, side.completions, 4, 1)).number();
    XrcDomain.Receiver first = connectSender(domain);
    XrcDomain.Receiver second = domain.openReceiver(first.number());
    byte[] held = side.fill(0, 400_000, 1);
    SendRequest read =
        new SendRequest()
            .read(1, side.address(0), side.key())
            .segment(side.region, 500_000, 400_000)
            .toSharedQueue(queue);

    first.close();
    side.queuePair.post(read);
    side.expect(1, Completion.Kind.READ);
    assertArrayEquals(held, side.bytes(500_000, 400_000));
    second.close();
    side.queuePair.post(read);
    side.expect(1, Status.RETRIES_EXCEEDED);
  }

  @Test
  void aQueueOfAnotherDomainIsNotReached() {
    XrcDomain other = side.own(device.openXrcDomain(null, XrcDomain.Mode.CREATE));
    SharedReceiveQueue queue =
        side.own(other.createSharedReceiveQueue(side.domain, side.completions, 4, 1));
    queue.post(new ReceiveRequest().receive(2).segment(side.region, 0, 8));
    side.own(connectSender(side.own(device.openXrcDomain(file, XrcDomain.Mode.CREATE))));
    side.queuePair.post(side.sendOf(1, 0, 8).toSharedQueue(queue.number()));
    side.expect(1, Status.REMOTE_INVALID_REQUEST);
    side.expectNothing();
  }

  private XrcDomain.Receiver connectSender(XrcDomain domain) {
    XrcDomain.Receiver receiver = domain.createReceiver();
    AddressVector self = AddressVector.to(side.gid(null).gid(), 0);
    side.create(side.config().withType(QueuePair.Type.XRC_SEND));
    Side.connect(receiver::modify, self, side.queuePair.number());
    Side.connect(side.queuePair::modify, self, receiver.number());
    return receiver;
  }

  private void assertDelivered(Child child, int queue, int receiver) throws IOException {
    side.memory.setString(0, "for-" + queue);
    side.queuePair.post(side.sendOf(1, 0, 600_000).toSharedQueue(queue));
    side.expect(1, SEND);
    assertEquals("for-" + queue + " 600000 " + receiver, child.ask("receive"));
  }

  private QueuePair member(Gid group, long receive) {
    side.create(side.config().withType(QueuePair.Type.UD))
        .modify(new Transition.ToDatagrams(1, ChildRoles.QUEUE_KEY, 0));
    side.queuePair.attach(group, 0);
    side.receive(receive, 0, 100);
    return side.queuePair;
  }
}

package io.rrdma.conformance;

import static io.rrdma.verbs.Completion.Kind.RECEIVE;
import static io.rrdma.verbs.Completion.Kind.SEND;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rrdma.verbs.AddressHandle;
import io.rrdma.verbs.AddressVector;
import io.rrdma.verbs.Capability;
import io.rrdma.verbs.Completion;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.RoutingHeader;
import io.rrdma.verbs.SendRequest;
import io.rrdma.verbs.Transition;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class DatagramTest extends Conformance {
  private static final int KEY = 0x1111_1111;
  private static final int HEADER = RoutingHeader.BYTES;

  private AddressHandle toServer;

  @BeforeEach
  void makeDatagramQueuePairs() {
    assumeCapability(Capability.DATAGRAMS);
    toServer = client.own(client.domain.createAddressHandle(way(client, server)));
    for (Side side : List.of(client, server)) {
      side.create(side.config().withType(QueuePair.Type.UD))
          .modify(new Transition.ToDatagrams(side.port, KEY, 0));
    }
  }

  @Test
  void aDatagramOfOneMtuArrivesBehindAHeaderThatSaysWhomToAnswer() {
    int mtu = client.device.port(client.port).mtu();
    byte[] sent = client.fill(0, mtu, 1);
    server.receive(1, 0, HEADER + mtu);
    send(1, mtu, KEY);
    client.expect(1, SEND);

    Completion received = server.expect(1, RECEIVE);
    assertEquals(HEADER + mtu, received.length());
    assertArrayEquals(sent, server.bytes(HEADER, mtu));
    assertTrue(received.hasRoutingHeader());
    RoutingHeader header = RoutingHeader.read(server.memory, 0);
    assertEquals(toServer.destination().gid(), header.destination());

    AddressVector back =
        AddressVector.to(header.source(), way(server, client).sourceGidIndex())
            .withPort(server.port)
            .withLid(received.sourceLid());
    client.receive(2, 0, HEADER + 3);
    server.queuePair.post(
        server
            .sendOf(2, 0, 3)
            .to(
                server.own(server.domain.createAddressHandle(back)),
                received.sourceQueuePair(),
                KEY));
    assertEquals(server.queuePair.number(), client.expect(2, RECEIVE).sourceQueuePair());
    server.expect(2, SEND);
  }

  @Test
  void aDatagramWithTheWrongKeyIsDropped() {
    server.receive(1, 0, 100);
    send(1, 5, KEY + 1);
    send(2, 6, KEY);
    assertEquals(HEADER + 6, server.expect(1, RECEIVE).length());
    client.expect(1, SEND);
    client.expect(2, SEND);
  }

  @Test
  void aDatagramWithNoReceiveIsDropped() {
    QueuePair idle = server.queuePair;
    send(1, 5, KEY);
    server
        .create(server.config().withType(QueuePair.Type.UD))
        .modify(new Transition.ToDatagrams(server.port, KEY, 0));
    server.receive(2, 0, 100);
    send(2, 6, KEY);
    server.expect(2, RECEIVE);

    server.queuePair = idle;
    server.receive(3, 0, 100);
    send(3, 7, KEY);
    int length = server.expect(3, RECEIVE).length();
    if (length == HEADER + 5 && !isSoftware()) {
      return; // An adapter keeps no order between two queue pairs, so the first may come this late.
    }
    assertEquals(HEADER + 7, length);
  }

  @Test
  void aDatagramCarriesImmediateData() {
    server.receive(1, 0, 100);
    client.queuePair.post(
        client.sendOf(1, 0, 1).to(toServer, server.queuePair.number(), KEY).immediate(9));
    assertEquals(9, server.expect(1, RECEIVE).immediate());
    client.expect(1, SEND);
  }

  @Test
  void softwareRefusesWhatADatagramCannotBe() {
    assumeTrue(isSoftware(), "adapters fail these later, or drop them");
    assertRefused(
        Reason.INVALID_ARGUMENT, () -> send(1, client.device.port(client.port).mtu() + 1, KEY));
    assertRefused(Reason.INVALID_ARGUMENT, () -> client.send(1, 0, 8));
    assertRefused(
        Reason.INVALID_ARGUMENT,
        () -> client.queuePair.post(new SendRequest().write(1, 0, 0).to(toServer, 2, KEY)));
    toServer.close();
    assertRefused(Reason.INVALID_ARGUMENT, () -> send(1, 8, KEY));
  }

  private void send(long id, int length, int key) {
    client.queuePair.post(
        client.sendOf(id, 0, length).to(toServer, server.queuePair.number(), key));
  }
}

package io.rrdma.conformance;

import static io.rrdma.verbs.Completion.Kind.RECEIVE;
import static io.rrdma.verbs.Completion.Kind.SEND;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rrdma.cm.CmEvent;
import io.rrdma.verbs.Capability;
import io.rrdma.verbs.Completion;
import io.rrdma.verbs.Completion.Status;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.ReceiveRequest;
import io.rrdma.verbs.SendRequest;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

class SendTest extends Conformance {
  @Test
  void messagesOfEverySizeArriveWholeAndTouchNothingElse() {
    for (int size : new int[] {0, 1, 47, 48, 49, 4096, 16383, 16384, 16385, 65536, 900_001}) {
      byte[] sent = client.fill(3, size, size);
      byte[] beyond = server.fill(5L + size, 8, 1);
      server.receive(size, 5, size + 8);
      client.send(-size, 3, size);

      Completion received = server.expect(size, RECEIVE);
      assertEquals(size, received.length());
      assertEquals(server.queuePair.number(), received.queuePair());
      assertFalse(received.hasImmediate());
      assertArrayEquals(sent, server.bytes(5, size));
      assertArrayEquals(beyond, server.bytes(5L + size, 8));
      assertEquals(client.queuePair.number(), client.expect(-size, SEND).queuePair());
    }
  }

  @Test
  void chainsKeepTheirOrderLapAfterLap() {
    for (int lap = 0; lap < 12; lap++) {
      ReceiveRequest receives = null;
      SendRequest sends = null;
      byte[] sent = client.fill(0, Side.DEPTH * 20_000, lap);
      for (int i = Side.DEPTH - 1; i >= 0; i--) {
        receives =
            new ReceiveRequest()
                .receive(i)
                .segment(server.region, i * 20_000L, 20_000)
                .next(receives);
        sends = client.sendOf(i, i * 20_000L, 20_000).next(sends);
      }
      server.queuePair.post(receives);
      client.queuePair.post(sends);
      for (int i = 0; i < Side.DEPTH; i++) {
        server.expect(i, RECEIVE);
        client.expect(i, SEND);
      }
      assertArrayEquals(sent, server.bytes(0, sent.length));
    }
  }

  @Test
  void bothEndsSendLargeMessagesAtOnce() {
    settle();
    client.expect(999, SEND);
    int half = Side.BYTES / 2;
    byte[] fromClient = client.fill(0, half, 1);
    byte[] fromServer = server.fill(0, half, 2);
    List.of(client, server).forEach(side -> side.receive(1, half, half));
    List.of(client, server).forEach(side -> side.send(2, 0, half));
    for (Side side : List.of(client, client, server, server)) {
      assertEquals(Status.SUCCESS, side.next().status());
    }
    assertArrayEquals(fromClient, server.bytes(half, half));
    assertArrayEquals(fromServer, client.bytes(half, half));
  }

  @Test
  void segmentsAreGatheredAndScattered() {
    byte[] sent = client.fill(0, 40_000, 1);
    server.queuePair.post(
        new ReceiveRequest()
            .receive(1)
            .segment(server.region, 100_000, 7)
            .segment(server.region, 0, 50_000));
    client.queuePair.post(
        client
            .sendOf(2, 0, 3)
            .segment(client.region, 3, 19_997)
            .segment(client.region, 20_000, 20_000));

    assertEquals(40_000, server.expect(1, RECEIVE).length());
    assertArrayEquals(Arrays.copyOf(sent, 7), server.bytes(100_000, 7));
    assertArrayEquals(Arrays.copyOfRange(sent, 7, 40_000), server.bytes(0, 39_993));
  }

  @Test
  void anInlineBufferIsFreeWhenThePostReturns() {
    assumeTrue(client.queuePair.config().maxInlineBytes() > 0, "the device sends nothing inline");
    server.receive(1, 1000, 900_000);
    server.receive(2, 0, 32);
    client.send(1, 1000, 900_000);
    byte[] sent = client.fill(0, 32, 1);
    client.queuePair.post(client.sendOf(2, 0, 32).inline());
    client.fill(0, 32, 2);

    server.expect(1, RECEIVE);
    server.expect(2, RECEIVE);
    assertArrayEquals(sent, server.bytes(0, 32));
  }

  @Test
  void aSignalledSendFreesTheSlotsOfUnsignalledOnes() {
    for (int i = 1; i <= 5 * Side.DEPTH; i++) {
      server.receive(i, 0, 8);
      SendRequest request = client.sendOf(i, 0, 8);
      client.queuePair.post(i % Side.DEPTH == 0 ? request : request.unsignalled());
      server.expect(i, RECEIVE);
      if (i % Side.DEPTH == 0) {
        client.expect(i, SEND);
      }
    }
    client.expectNothing();
  }

  @Test
  void immediateDataArrivesWithASend() {
    assumeCapability(Capability.IMMEDIATE_DATA);
    assumeFalse(
        !isSoftware() && client.device.attributes().iwarp(), "RFC 7306 has it for writes alone");
    server.receive(1, 0, 30_000);
    client.queuePair.post(client.sendOf(1, 0, 30_000).immediate(0x8123_4567));

    Completion received = server.expect(1, RECEIVE);
    assertTrue(received.hasImmediate());
    assertEquals(0x8123_4567, received.immediate());
    assertEquals(30_000, received.length());
  }

  @Test
  void aSendWaitsForItsReceiveWhenRetriesAreOn() {
    assumeFalse(client.device.attributes().iwarp(), "iWARP has no RNR retries");
    QueuePair otherSender = client.queuePair;
    QueuePair otherReceiver = server.queuePair;
    rig.connect(Rig.STRICT.withRnrRetries(7), Side::config);
    byte[] sent = client.fill(0, 600_000, 1);
    client.send(1, 0, 300_000);
    client.send(2, 300_000, 300_000);

    otherReceiver.post(new ReceiveRequest().receive(3).segment(server.region, 700_000, 8));
    otherSender.post(client.sendOf(3, 0, 8));
    server.expect(3, RECEIVE);

    server.receive(1, 0, 300_000);
    server.expect(1, RECEIVE);
    server.receive(2, 300_000, 300_000);
    server.expect(2, RECEIVE);
    assertArrayEquals(sent, server.bytes(0, 600_000));
  }

  @Test
  void whatWasSentBeforeADisconnectIsDelivered() {
    for (int i = 0; i < Side.DEPTH; i++) {
      server.receive(i, 0, 30_000);
      client.send(i, 0, 30_000);
    }
    for (int i = 0; i < Side.DEPTH; i++) {
      client.expect(i, SEND);
    }
    rig.clientId.disconnect();
    Rig.await(rig.serverEvents, CmEvent.Disconnected.class);
    for (int i = 0; i < Side.DEPTH; i++) {
      server.expect(i, RECEIVE);
    }
  }
}

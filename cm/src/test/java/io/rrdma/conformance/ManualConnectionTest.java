package io.rrdma.conformance;

import static io.rrdma.verbs.Completion.Kind.RECEIVE;
import static io.rrdma.verbs.Completion.Kind.SEND;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.rrdma.testing.Await;
import io.rrdma.verbs.Capability;
import io.rrdma.verbs.Completion;
import io.rrdma.verbs.Completion.Status;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.SendRequest;
import io.rrdma.verbs.Transition;
import org.junit.jupiter.api.Test;

class ManualConnectionTest extends Conformance {
  @Test
  void queuePairsThatWereResetConnectAgain() {
    connectByHand(Side::config);
    settle();
    client.expect(999, SEND);
    server.receive(1, 0, 8);
    client.queuePair.modify(new Transition.ToReset());
    server.queuePair.modify(new Transition.ToReset());
    Side.connect(client.queuePair::modify, way(client, server), server.queuePair.number());
    Side.connect(server.queuePair::modify, way(server, client), client.queuePair.number());
    settle();
  }

  @Test
  void aReadFromADestroyedQueuePairRunsOutOfRetries() {
    connectByHand(Side::config);
    server.queuePair.close();
    client.queuePair.post(
        new SendRequest().read(1, server.address(0), server.key()).segment(client.region, 0, 8));
    client.expect(1, Status.RETRIES_EXCEEDED);
  }

  @Test
  void anUnreliableConnectionSendsAndWrites() {
    connectUnreliably();
    byte[] sent = client.fill(0, 40_000, 1);
    server.receive(2, 100_000, 40_000);
    client.queuePair.post(
        new SendRequest()
            .write(1, server.address(0), server.key())
            .segment(client.region, 0, 40_000)
            .next(client.sendOf(2, 0, 40_000)));

    assertEquals(40_000, server.expect(2, RECEIVE).length());
    assertArrayEquals(sent, server.bytes(0, 40_000));
    assertArrayEquals(sent, server.bytes(100_000, 40_000));
    client.expect(1, Completion.Kind.WRITE);
    client.expect(2, SEND);
  }

  @Test
  void anUnreliableConnectionDropsWhatItCannotPlaceAndGoesOn() {
    connectUnreliably();
    client.fill(0, 40_000, 1);
    client.memory.set(JAVA_LONG, 0, 42);
    client.send(1, 0, 40_000);
    client.queuePair.post(
        new SendRequest()
            .write(2, server.address(64), server.key() ^ 0x55_5500)
            .segment(client.region, 0, 40_000));
    client.queuePair.post(
        new SendRequest().write(3, server.address(0), server.key()).segment(client.region, 0, 8));
    Await.until("the last write is placed", () -> server.memory.get(JAVA_LONG, 0) == 42);

    assertArrayEquals(new byte[40_000], server.bytes(64, 40_000));
    server.receive(4, 0, 40_000);
    client.send(4, 0, 5);
    assertEquals(5, server.expect(4, RECEIVE).length());
    for (int id = 1; id <= 4; id++) {
      client.expect(id, Status.SUCCESS);
    }
  }

  private void connectUnreliably() {
    assumeCapability(Capability.UNRELIABLE_CONNECTIONS);
    connectByHand(side -> side.config().withType(QueuePair.Type.UC));
  }
}

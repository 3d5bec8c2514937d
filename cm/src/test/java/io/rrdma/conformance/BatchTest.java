package io.rrdma.conformance;

import static io.rrdma.verbs.Completion.Kind.RECEIVE;
import static io.rrdma.verbs.Completion.Kind.SEND;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.rrdma.verbs.Capability;
import io.rrdma.verbs.Completion;
import io.rrdma.verbs.PostException;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.QueueStatistics;
import io.rrdma.verbs.SendBatch;
import io.rrdma.verbs.SendRequest;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class BatchTest extends Conformance {
  @BeforeEach
  void connectWithBatches() {
    assumeCapability(Capability.SEND_BATCHES);
    rig.connect(Rig.STRICT, side -> side.config().with(QueuePairConfig.Feature.SEND_BATCHES));
  }

  @Test
  void aBatchIsPostedInOrderFromOneReusedRequest() {
    byte[] sent = client.fill(0, 100, 1);
    server.receive(2, 200, 100);
    SendRequest request = new SendRequest();
    SendBatch batch = client.queuePair.startBatch();
    batch.add(request.write(1, server.address(0), server.key()).segment(client.region, 0, 100));
    batch.add(request.send(2).segment(client.region, 0, 10).inline());
    batch.complete();

    assertEquals(10, server.expect(2, RECEIVE).length());
    assertArrayEquals(sent, server.bytes(0, 100));
    client.expect(1, Completion.Kind.WRITE);
    client.expect(2, SEND);
  }

  @Test
  void anAbortedBatchPostsNothing() {
    for (int i = 0; i < 2 * Side.DEPTH; i++) {
      client.queuePair.startBatch().add(client.sendOf(1, 0, 8)).abort();
    }
    settle();
    client.expect(999, SEND);
  }

  @Test
  void oneRefusedRequestRefusesTheWholeBatch() {
    SendBatch batch =
        client
            .queuePair
            .startBatch()
            .add(client.sendOf(1, 0, 8))
            .add(client.sendOf(2, 0, 8192).inline());
    assertEquals(0, assertThrows(PostException.class, batch::complete).posted());
    settle();
    client.expect(999, SEND);
  }

  @Test
  void aSingleRequestGoesStraightToTheLinkAndAChainRingsOneDoorbell() {
    assumeCapability(Capability.QUEUE_STATISTICS);
    assumeFalse(engine.adapterTestMode(), "this mode sends nothing at once");
    for (int i = 0; i < 5; i++) {
      server.receive(i, 0, 8);
    }
    client.send(0, 0, 8);
    client.queuePair.post(
        new SendRequest().write(0, server.address(0), server.key()).segment(client.region, 0, 8));
    client.queuePair.post(client.sendOf(1, 0, 8).next(client.sendOf(2, 0, 8)));
    client
        .queuePair
        .startBatch()
        .add(client.sendOf(3, 0, 8))
        .add(client.sendOf(4, 0, 8))
        .complete();

    QueueStatistics counted = client.device.queueStatistics();
    assertEquals(2, counted.directPosts());
    assertEquals(2, counted.doorbells());
  }
}

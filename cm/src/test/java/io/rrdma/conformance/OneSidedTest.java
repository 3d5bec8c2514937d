package io.rrdma.conformance;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.rrdma.verbs.Capability;
import io.rrdma.verbs.Completion;
import io.rrdma.verbs.Completion.Kind;
import io.rrdma.verbs.SendRequest;
import org.junit.jupiter.api.Test;

class OneSidedTest extends Conformance {
  private static final int[] SIZES = {1, 8, 16384, 16385, 900_001};

  @Test
  void aSendBehindAWriteFindsItsDataPlaced() {
    for (int size : SIZES) {
      byte[] sent = client.fill(1, size, size);
      byte[] beyond = server.fill(7L + size, 8, 1);
      client.queuePair.post(
          new SendRequest()
              .write(1, server.address(7), server.key())
              .segment(client.region, 1, size));
      settle();

      assertArrayEquals(sent, server.bytes(7, size));
      assertArrayEquals(beyond, server.bytes(7L + size, 8));
      client.expect(1, Kind.WRITE);
      client.expect(999, Kind.SEND);
      server.expectNothing();
    }
  }

  @Test
  void readsNeedNoPollByTheirTarget() {
    for (int size : SIZES) {
      byte[] held = server.fill(7, size, size);
      client.queuePair.post(read(1, 7, 1, size));
      client.expect(1, Kind.READ);
      assertArrayEquals(held, client.bytes(1, size));
    }
    server.expectNothing();
  }

  @Test
  void aReadSeesTheWriteBeforeIt() {
    byte[] sent = client.fill(0, 400_000, 1);
    client.queuePair.post(
        new SendRequest()
            .write(1, server.address(0), server.key())
            .segment(client.region, 0, 400_000)
            .next(read(2, 0, 500_000, 400_000)));
    client.expect(1, Kind.WRITE);
    client.expect(2, Kind.READ);
    assertArrayEquals(sent, client.bytes(500_000, 400_000));
  }

  @Test
  void readsBeyondTheDepthWaitTheirTurn() {
    byte[] held = server.fill(0, Side.DEPTH * 60_000, 1);
    SendRequest chain = null;
    for (int i = Side.DEPTH - 1; i >= 0; i--) {
      chain = read(i, i * 60_000L, i * 60_000L, 60_000).next(chain);
    }
    client.queuePair.post(chain);
    for (int i = 0; i < Side.DEPTH; i++) {
      client.expect(i, Kind.READ);
    }
    assertArrayEquals(held, client.bytes(0, held.length));
  }

  @Test
  void aFencedSendCarriesWhatTheReadBeforeItFetched() {
    byte[] held = server.fill(0, 300_000, 1);
    server.receive(3, 500_000, 300_000);
    client.queuePair.post(read(1, 0, 0, 300_000).next(client.sendOf(2, 0, 300_000).fenced()));
    client.expect(1, Kind.READ);
    client.expect(2, Kind.SEND);
    server.expect(3, Kind.RECEIVE);
    assertArrayEquals(held, server.bytes(500_000, 300_000));
  }

  @Test
  void aWriteWithImmediateDataConsumesAReceive() {
    assumeCapability(Capability.IMMEDIATE_DATA);
    byte[] sent = client.fill(0, 40_000, 1);
    server.receive(2, 500_000, 1);
    client.queuePair.post(
        new SendRequest()
            .write(1, server.address(0), server.key())
            .segment(client.region, 0, 40_000)
            .immediate(-2));

    Completion announced = server.expect(2, Kind.RECEIVE_WRITE_IMMEDIATE);
    assertEquals(-2, announced.immediate());
    assertEquals(40_000, announced.length());
    assertArrayEquals(sent, server.bytes(0, 40_000));
  }

  @Test
  void atomicsReturnTheOldValue() {
    assumeCapability(Capability.ATOMICS);
    long word = server.address(64);
    server.memory.set(JAVA_LONG, 64, 0xffff_ffffL);

    assertEquals(
        0xffff_ffffL,
        atomic(new SendRequest().fetchAndAdd(1, word, server.key(), 1), Kind.FETCH_AND_ADD));
    assertEquals(
        1L << 32,
        atomic(
            new SendRequest().compareAndSwap(1, word, server.key(), 5, 6), Kind.COMPARE_AND_SWAP));
    assertEquals(
        1L << 32,
        atomic(
            new SendRequest().compareAndSwap(1, word, server.key(), 1L << 32, -7),
            Kind.COMPARE_AND_SWAP));
    assertEquals(-7, server.memory.get(JAVA_LONG, 64));
  }

  private long atomic(SendRequest request, Kind kind) {
    client.queuePair.post(request.segment(client.region, 0, 8));
    client.expect(1, kind);
    return client.memory.get(JAVA_LONG, 0);
  }

  private SendRequest read(long id, long from, long to, int length) {
    return new SendRequest()
        .read(id, server.address(from), server.key())
        .segment(client.region, to, length);
  }
}

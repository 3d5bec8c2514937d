package io.rrdma.verbs.iwarp;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Await;
import io.rrdma.verbs.Completion;
import io.rrdma.verbs.Completion.Status;
import io.rrdma.verbs.MemoryRegion;
import io.rrdma.verbs.SendRequest;
import io.rrdma.verbs.Transition;
import io.rrdma.verbs.engine.PromptSends;
import io.rrdma.verbs.iwarp.wire.Fpdu;
import io.rrdma.verbs.iwarp.wire.Frames;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.util.Arrays;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Sends from registered memory to one of our kind, which reads when the test says so. */
@Tag("host")
class LongSendTest {
  /** More than two sockets hold. */
  private static final int FPDUS = 400;

  private static final int BYTES = FPDUS * Fpdu.MAX_SEND_PAYLOAD;

  @AutoClose private final Node node = new Node();
  private final MemoryRegion source =
      node.memory.domain.register(Arena.ofAuto().allocate(BYTES).fill((byte) 7), Set.of());
  private final Frames expected = new Frames();
  @AutoClose private RawPeer peer;
  private Node.End sender;

  @BeforeEach
  void connect() throws IOException {
    peer = new RawPeer(Node.addressOf(node.listen()));
    peer.ask(Terms.request(Node.TERMS));
    peer.write(peer.frames.read(ReadyExchange.MARK_KEY, ReadyExchange.MARK_ADDRESS, 0));
    peer.readFpdu();
    peer.readFpdu();
    sender = node.nextAccepted();
    sender.established.join();
  }

  @Test
  void aSendCompletesOnceItIsWrittenAndBeforeTheOneBehindIt() throws IOException {
    sender.queuePair.post(send(2, BYTES).next(send(3, 5)));
    assertEquals(0, sender.completions.poll(_ -> {}, 1));
    for (int i = 0; i < FPDUS; i++) {
      assertArrayEquals(fpdu(i), peer.readFpdu());
    }
    assertArrayEquals(expected.send(sevens(5)), peer.readFpdu());
    expect(2, Status.SUCCESS);
    expect(3, Status.SUCCESS);
  }

  @Test
  void sendsAreFinishedOnceTheSocketHasThemAllAndNoSooner() throws IOException {
    PromptSends sends = (PromptSends) sender.queuePair;
    sender.queuePair.post(send(2, 20_000));
    assertTrue(sends.hasFinishedSends());
    assertArrayEquals(expected.send(sevens(20_000)), peer.readFpdu());
    sender.queuePair.post(send(3, BYTES));
    assertFalse(sends.hasFinishedSends());
    for (int i = 0; i < FPDUS; i++) {
      assertArrayEquals(fpdu(i), peer.readFpdu());
    }
    expect(2, Status.SUCCESS);
    expect(3, Status.SUCCESS);
    assertTrue(sends.hasFinishedSends());
  }

  @Test
  void aFlushedSendsSourceMayChangeWhileItsBytesAreStillLeaving() throws IOException {
    sender.queuePair.post(send(2, BYTES));
    for (int i = 0; i < FPDUS; i++) {
      sender.completions.poll(_ -> {}, 1); // Fills the socket.
    }
    sender.queuePair.modify(new Transition.ToError());
    expect(2, Status.FLUSHED);
    source.memory().fill((byte) 9);
    byte[] stream = peer.socket.getInputStream().readAllBytes();
    assertTrue(stream.length > 0);
    for (int i = 0, at = 0; at < stream.length; i++) {
      byte[] fpdu = fpdu(i);
      assertArrayEquals(fpdu, Arrays.copyOfRange(stream, at, at + fpdu.length));
      at += fpdu.length;
    }
  }

  @Test
  void aBadKeyFailsItsOwnRequestAndNotTheSendBeforeIt() {
    sender.queuePair.post(
        send(2, 20_000)
            .next(new SendRequest().send(3).segment(source.address(), 8, ~source.localKey())));
    expect(2, Status.SUCCESS);
    expect(3, Status.LOCAL_PROTECTION_ERROR);
    Await.until("the connection ends", sender.ended::isDone);
  }

  private SendRequest send(long id, int length) {
    return new SendRequest().send(id).segment(source, 0, length);
  }

  private byte[] fpdu(int index) {
    return expected.send(
        sevens(Fpdu.MAX_SEND_PAYLOAD), index * Fpdu.MAX_SEND_PAYLOAD, index == FPDUS - 1);
  }

  private void expect(long id, Status status) {
    Completion completion = sender.completion();
    assertEquals(id + " " + status, completion.id() + " " + completion.status());
  }

  private static byte[] sevens(int length) {
    byte[] bytes = new byte[length];
    Arrays.fill(bytes, (byte) 7);
    return bytes;
  }
}

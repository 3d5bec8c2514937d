package io.rrdma.transport.flow;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.transport.frame.Frames;
import io.rrdma.transport.frame.Hello;
import io.rrdma.transport.link.Link;
import io.rrdma.transport.link.WriteOrder;
import io.rrdma.transport.quota.Quota;
import io.rrdma.verbs.RdmaException;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The rules of sending and pausing, with no device and no thread. */
@Tag("host")
class FlowTest implements Receiver {
  private static final int WINDOW = 8;
  private static final int BYTES = 256;

  private final UnsafeBuffer rooms = new UnsafeBuffer(ByteBuffer.allocateDirect(WINDOW * BYTES));
  private final List<Integer> postedLengths = new ArrayList<>();
  private final Credits credits = new Credits(WINDOW, WINDOW, false);
  private final WriteOrder writes = new WriteOrder();
  private final SendQueue queue = new SendQueue(link(), credits, writes, WINDOW, BYTES);
  private final Inbound inbound =
      new Inbound(
          this,
          null,
          credits,
          new Reassembler(this, null, null, new Reassembler.Bounds(Quota.of(0), 0, BYTES, BYTES)),
          null,
          null,
          new Hello(1, 0, WINDOW, BYTES, 100, BYTES, BYTES, 0, Hello.ANY));
  private int claims;
  private int delivered;

  @Test
  void framesLeaveTwoCreditsAndThenShareOneSendOverManyTurns() {
    for (int i = 0; i < WINDOW - 2 + 5; i++) {
      put(8);
      queue.post();
    }
    assertEquals(WINDOW - 2, postedLengths.size());
    assertTrue(queue.lacksCredits());
    credits.onReturned(1);
    queue.post();
    assertEquals(Frames.SEND_HEADER_BYTES + 5 * 16, postedLengths.getLast());
    assertFalse(queue.hasUnposted());
  }

  @Test
  void aFrameWaitsForTheWritesBeforeItAndIsDroppedIfTheyNeverLeave() {
    put(200);
    writes.accepted++;
    put(201);
    writes.accepted++;
    put(202);
    queue.post();
    assertEquals(List.of(212), postedLengths);
    writes.posted++;
    queue.post();
    queue.dropBehindWrites();
    queue.post();
    assertEquals(List.of(212, 213), postedLengths);
    assertEquals(2, claims);
  }

  @Test
  void aPeerThatSpendsEveryCreditOnAPausedEndGetsTwoBackAtEachTick() {
    inbound.pause(true);
    receive(WINDOW);
    for (int tick = 0; tick < 3; tick++) {
      assertFalse(credits.mustReturn());
      credits.relent();
      assertTrue(credits.mustReturn());
      assertEquals(2, credits.spend());
      receive(2);
    }
    assertEquals(0, delivered);
    inbound.pause(false);
    inbound.readKept();
    assertEquals(WINDOW + 6, delivered);
    assertEquals(WINDOW, credits.spend());
  }

  @Test
  void whatAPausedEndKeepsIsBounded() {
    inbound.pause(true);
    receive((8 << 20) / BYTES);
    String words = assertThrows(RdmaException.class, () -> receive(1000)).getMessage();
    assertTrue(words.contains("paused"), words);
  }

  @Override
  public void onMessage(int stream, DirectBuffer buffer, int offset, int length) {
    delivered++;
  }

  @Override
  public void onDropped(int stream, RdmaException cause) {
    throw cause;
  }

  private void put(int length) {
    assertTrue(queue.reserve(length));
    queue.commit(Frames.MESSAGE, 1, length);
  }

  private void receive(int sends) {
    UnsafeBuffer send = new UnsafeBuffer(ByteBuffer.allocateDirect(BYTES));
    Frames.putHeader(
        send.addressOffset() + Frames.SEND_HEADER_BYTES, Frames.MESSAGE, 1, queue.maxBody());
    for (int i = 0; i < sends; i++) {
      inbound.read(send, 0, BYTES);
      credits.onReleased(1);
    }
  }

  /** Has room for a window of claims in all. */
  private Link link() {
    return (Link)
        Proxy.newProxyInstance(
            Link.class.getClassLoader(),
            new Class<?>[] {Link.class},
            (_, method, arguments) ->
                switch (method.getName()) {
                  case "hasRoom" -> claims < WINDOW;
                  case "claim" -> rooms.addressOffset() + (long) claims++ * BYTES;
                  case "wideBytes" -> 0;
                  case "abandon" -> claims--;
                  case "post" -> postedLengths.add((Integer) arguments[0]);
                  default -> null;
                });
  }
}

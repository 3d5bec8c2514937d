package io.rrdma.verbs.iwarp.wire;

import static io.rrdma.verbs.iwarp.wire.Frames.hex;
import static io.rrdma.verbs.iwarp.wire.MpaFrame.Kind.REPLY;
import static io.rrdma.verbs.iwarp.wire.MpaFrame.Kind.REQUEST;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.nio.ByteBuffer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MpaFrameTest {
  private static final String KEY = "4d504120494420526571204672616d65";
  private static final byte[] ENHANCED = hex(KEY + "5002 0006 8003 8004 abcd");

  @Test
  void writesTheDepthsBeforeThePrivateData() {
    int ready = MpaFrame.PEER_TO_PEER | MpaFrame.READY_BY_WRITE;
    MpaFrame frame = new MpaFrame(MpaFrame.CRC | MpaFrame.ENHANCED, 2, ready, 3, 4, hex("abcd"));
    assertArrayEquals(ENHANCED, frame.encode(REQUEST).array());
  }

  @Test
  void waitsForTheLastByteAndTakesNoMore() {
    for (int known = 0; known < ENHANCED.length; known++) {
      ByteBuffer part = ByteBuffer.wrap(ENHANCED, 0, known);
      assertNull(MpaFrame.decode(REQUEST, part));
      assertEquals(0, part.position());
    }
    ByteBuffer more = ByteBuffer.allocate(100).put(0, ENHANCED);
    MpaFrame frame = MpaFrame.decode(REQUEST, more);
    assertEquals(ENHANCED.length, more.position());
    assertArrayEquals(ENHANCED, frame.encode(REQUEST).array());
  }

  @Test
  void revisionOneHasNoDepthsWhateverItsReservedBitsSay() {
    MpaFrame frame = MpaFrame.decode(REQUEST, ByteBuffer.wrap(hex(KEY + "5f01 0004 01020304")));
    assertEquals(MpaFrame.CRC, frame.flags());
    assertEquals(MpaFrame.NOT_NEGOTIATED, frame.inboundReads());
    assertEquals(MpaFrame.NOT_NEGOTIATED, frame.outboundReads());
    assertArrayEquals(hex("01020304"), frame.privateData());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"47", KEY + "4000 0000", KEY + "4003 0000", KEY + "4002 0201", KEY + "5002 0003"})
  void refusesABadStartWithoutWaitingForTheRest(String start) {
    assertThrows(IwarpViolation.class, () -> MpaFrame.decode(REQUEST, ByteBuffer.wrap(hex(start))));
  }

  @Test
  void aRequestIsNoReply() {
    assertThrows(IwarpViolation.class, () -> MpaFrame.decode(REPLY, ByteBuffer.wrap(ENHANCED)));
  }
}

package io.rrdma.verbs.iwarp.wire;

import static io.rrdma.verbs.iwarp.wire.Frames.hex;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FpduTest {
  private static final byte[] HELLO =
      hex("00174143 00000000 00000000 00000001 00000000 68656c6c 6f000000 b990b10c");
  private static final byte[] EMPTY_WRITE = hex("000ec140 00000001 00000000 00000000 ebd34c5f");
  private static final byte[] READ =
      hex(
          "002e4141 00000000 00000001 00000001 00000000 00000100 00000000 00001000"
              + "00000040 00000200 00000000 00002000 f8777406");

  private final Frames frames = new Frames();

  @Test
  void writesTheKnownBytes() {
    frames.write(-1, -100, hex("ff".repeat(64)), true); // Leaves dirt where the padding will go.
    assertArrayEquals(HELLO, frames.send("hello".getBytes(US_ASCII)));
    assertArrayEquals(EMPTY_WRITE, frames.write(1, 0, new byte[0], true));
    assertArrayEquals(READ, frames.read(0x200, 0x2000, 64));
  }

  @Test
  void readsTheKnownBytes() {
    assertEquals(List.of("send 0 true false 68656c6c6f"), Transcript.of(HELLO));
    assertEquals(List.of("write 1 0 true"), Transcript.of(EMPTY_WRITE));
    assertEquals(List.of("read 256 4096 64 512 8192"), Transcript.of(READ));
  }

  @Test
  void laysAtomicsOutAsRfc7306Does() {
    byte[] stream =
        frames.of(
            (out, msn) -> {
              out.atomicRequest(msn, true, 7, 8, 16, 3, 4);
              out.atomicRequest(msn, false, 9, 8, 16, 5, 0);
            });
    assertArrayEquals(
        hex(
            "0046414a 00000000 00000001 00000001 00000000 00000002 00000007 00000008"
                + "0000000000000010 0000000000000004 ffffffffffffffff"
                + "0000000000000003 ffffffffffffffff"),
        Arrays.copyOf(stream, 72));
    assertEquals(
        List.of("atomic true 7 8 16 3 4", "atomic false 9 8 16 5 0"), Transcript.of(stream));
  }

  @Test
  void noSingleFlippedBitIsPassedOn() {
    for (int bit = 0; bit < 8 * HELLO.length; bit++) {
      byte[] spoiled = Arrays.copyOf(HELLO, Fpdu.MAX_BYTES);
      spoiled[bit / 8] ^= (byte) (1 << (bit % 8));
      assertEquals(Terminate.BAD_CRC, faultOf(spoiled));
    }
  }

  @ParameterizedTest
  @CsvSource({
    "2, 0x42, BAD_UNTAGGED_DDP_VERSION",
    "2, 0xC0, BAD_TAGGED_DDP_VERSION",
    "2, 0xC1, UNEXPECTED_OPCODE",
    "3, 0x83, BAD_RDMAP_VERSION",
    "3, 0x40, UNEXPECTED_OPCODE",
    "3, 0x4C, UNEXPECTED_OPCODE",
    "3, 0x44, CANNOT_INVALIDATE",
    "3, 0x48, MALFORMED_MESSAGE",
    "11, 1, BAD_QUEUE_NUMBER",
    "15, 2, BAD_SEQUENCE_NUMBER",
    "19, 1, BAD_MESSAGE_OFFSET",
    "1, 17, MALFORMED_MESSAGE"
  })
  void namesWhatIsWrongWithAHeader(int index, int value, Terminate cause) {
    assertEquals(cause, faultOf(Frames.with(HELLO, index, value)));
  }

  @Test
  void refusesAddressesThatWrap() {
    assertEquals(Terminate.ADDRESS_WRAPS, faultOf(frames.write(1, -4, new byte[8], true)));
    assertEquals(Terminate.SOURCE_ADDRESS_WRAPS, faultOf(frames.read(1, -4, 8)));
    byte[] toWrappingSink = new Frames().of((out, msn) -> out.readRequest(msn, 1, -4, 8, 1, 0));
    assertEquals(Terminate.SOURCE_ADDRESS_WRAPS, faultOf(toWrappingSink));
  }

  @ParameterizedTest
  @ValueSource(ints = {Integer.MAX_VALUE - 1, -2})
  void sequenceNumbersWrap(int first) {
    Staging staging = new Staging(1024);
    FpduWriter writer = new FpduWriter(staging);
    Sequences sent = new Sequences(first);
    FpduParser parser = new FpduParser(new Sequences(first));
    Transcript seen = new Transcript();
    for (int i = 0; i < 4; i++) {
      int start = writer.size();
      writer.send(sent, 0, 0, true, false);
      assertEquals(first + i, staging.bytes.getInt(start + Fpdu.MSN));
      parser.parse(staging, start, writer.size(), seen);
    }
    assertEquals(4, seen.lines.size());
  }

  @Test
  void aTerminateQuotesTheOffendingHeaders() {
    Staging staging = new Staging(READ.length);
    staging.bytes.put(0, READ);
    byte[] offender = FpduParser.offender(staging, 0);
    byte[] terminate =
        frames.of((out, msn) -> out.terminate(msn, Terminate.SOURCE_OUT_OF_BOUNDS, offender));
    assertArrayEquals(
        hex("00464147 00000000 00000002 00000001 00000000 0101e000"), Arrays.copyOf(terminate, 24));
    assertArrayEquals(Arrays.copyOf(READ, 48), Arrays.copyOfRange(terminate, 24, 72));
    assertEquals(List.of("terminate SOURCE_OUT_OF_BOUNDS"), Transcript.of(terminate));
  }

  @Test
  void understandsATerminateInEitherBitOrder() {
    assertEquals(Terminate.NO_RECEIVE_POSTED, Terminate.of(0x1202C000));
    assertEquals(Terminate.NO_RECEIVE_POSTED, Terminate.of(0x21020300));
    assertEquals(Terminate.UNKNOWN_CAUSE, Terminate.of(0x77770000));
  }

  private static Terminate faultOf(byte[] stream) {
    return assertThrows(IwarpViolation.class, () -> Transcript.of(stream)).terminate();
  }
}

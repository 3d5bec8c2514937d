package io.rrdma.reactor;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.rrdma.reactor.frame.Failure;
import io.rrdma.transport.Access;
import io.rrdma.transport.RemoteRegion;
import io.rrdma.verbs.RdmaException.Reason;
import java.util.Arrays;
import java.util.HexFormat;
import org.agrona.ExpandableArrayBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Version 1's bytes that the conversations in {@link ProtocolTest} do not reach. */
class RecordedCallsTest {
  private final ExpandableArrayBuffer written = new ExpandableArrayBuffer();

  @ParameterizedTest
  @CsvSource({
    "00, HANDLER_FAILED",
    "01, UNKNOWN_ROUTE",
    "02, CODEC_FAILED",
    "03, MESSAGE_TOO_LARGE",
    "04, LIMIT_REACHED",
    "05, TIMED_OUT",
    "06, CANCELLED",
    "07, REJECTED",
    "08, CLOSED"
  })
  void errorsKeepTheirCodes(String code, Reason reason) {
    Failure failure = new Failure(reason, true, 404, "no");
    byte[] recorded = hex("07" + code + "01 94010000 6e6f");
    assertEquals(failure, Failure.read(new UnsafeBuffer(recorded), 0, recorded.length));
    assertWritten(recorded, failure.put(written, 0));
  }

  @Test
  void theBuiltInCodecsKeepTheirForms() throws Exception {
    assertForm(Codec.utf8(), "aé😀", "61 c3a9 f09f9880");
    assertForm(Codec.int64(), 0x0102030405060708L, "0807060504030201");
    assertForm(
        Codec.remoteRegion(),
        new RemoteRegion(0x1000, 64, 7, Access.ALL),
        "0010000000000000 4000000000000000 07000000 07000000");
  }

  private <T> void assertForm(Codec<T> codec, T message, String form) throws Exception {
    byte[] recorded = hex(form);
    assertEquals(message, codec.decode(new UnsafeBuffer(recorded), 0, recorded.length));
    assertWritten(recorded, codec.encode(message, written, 0));
  }

  private void assertWritten(byte[] recorded, int length) {
    assertArrayEquals(recorded, Arrays.copyOf(written.byteArray(), length));
  }

  private static byte[] hex(String text) {
    return HexFormat.of().parseHex(text.replace(" ", ""));
  }
}

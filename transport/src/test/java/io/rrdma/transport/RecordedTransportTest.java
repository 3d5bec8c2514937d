package io.rrdma.transport;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.rrdma.cm.Address;
import io.rrdma.testing.Conversation;
import io.rrdma.testing.Conversation.Side;
import io.rrdma.testing.TestEngine;
import io.rrdma.transport.frame.Directions;
import io.rrdma.transport.frame.Fault;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.io.IOException;
import java.time.Duration;
import java.util.HexFormat;
import java.util.UUID;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each end of the transport against the other's recorded hello and sends. */
@Tag("host")
class RecordedTransportTest extends RigTest {
  private static final int STREAM = 0x0107;
  private static final byte[] SMALL = "hello".getBytes(US_ASCII);
  private static final byte[] LARGE = "0123456789".repeat(25).getBytes(US_ASCII);

  @AutoClose private final RecordedWire wire = new RecordedWire();

  private final Transport transport =
      rig.transport(
          b ->
              b.window(16)
                  .bufferBytes(256)
                  .heartbeatTimeout(Duration.ofHours(1))
                  .maxMessageBytes(1 << 20));

  RecordedTransportTest() {
    super(new Setup(TestEngine.parse("iwarp"), Threading.SHARED));
  }

  @Test
  void aServerSpeaksVersionOne() throws IOException {
    Probe echo = echo();
    wire.resolve(transport.listen(rig.newAddress(), echo).address());
    new Conversation("1/echo.txt").play(Side.CLIENT, wire);
    wire.disconnect();
    assertGotBothMessages(echo);
  }

  @Test
  void aClientSpeaksVersionOne() throws IOException {
    Probe client =
        new Probe() {
          @Override
          public void onConnected(Connection connection) {
            super.onConnected(connection);
            send(STREAM, SMALL);
          }

          @Override
          public void onMessage(Connection c, int stream, DirectBuffer buffer, int at, int length) {
            super.onMessage(c, stream, buffer, at, length);
            if (length == SMALL.length) {
              send(STREAM, LARGE);
            } else {
              c.close();
            }
          }
        };
    transport.connect(wire.listen(rig.newAddress()).toString(), client);
    new Conversation("1/echo.txt").play(Side.SERVER, wire);
    wire.disconnect();
    assertGotBothMessages(client);
  }

  @Test
  void aDiscardAndAFaultAreUnderstood() throws IOException {
    Probe echo = echo();
    wire.resolve(transport.listen(rig.newAddress(), echo).address());
    new Conversation("1/giving-up.txt").play(Side.CLIENT, wire);
    assertArrayEquals(SMALL, echo.receive().bytes());
    echo.assertFailed(Reason.HANDLER_FAILED, "oops");
  }

  @Test
  void aServerGivesDirections() throws IOException {
    int port = transport.listen("127.0.0.1:0", new Probe()).address().port();
    wire.resolve(Address.parse("iwarp://127.0.0.1:" + port));
    new Conversation("1/directions.txt").play(Side.CLIENT, wire);
  }

  @Test
  void directionsKeepTheirForm() {
    UUID id = UUID.fromString("00112233-4455-6677-8899-aabbccddeeff");
    byte[] recorded = hex("52524441 0100 2f1d 7766554433221100 ffeeddccbbaa9988");
    assertEquals(new Directions(id, true, 7471), Directions.decode(recorded));
    assertArrayEquals(recorded, new Directions(id, true, 7471).encode());
    assertEquals("shm://bare-00112233-4455-6677-8899-aabbccddeeff", Directions.shmAddress(id));
  }

  @ParameterizedTest
  @CsvSource({
    "00, CONNECTION_LOST", "01, REJECTED", "02, PROTOCOL_VIOLATION", "03, LIMIT_REACHED",
    "04, MESSAGE_TOO_LARGE", "05, HANDLER_FAILED", "06, ACCESS_DENIED", "07, TIMED_OUT"
  })
  void faultsKeepTheirCodes(String code, Reason reason) {
    byte[] recorded = hex(code + "02 6e6f");
    assertEquals(reason, Fault.reason(recorded));
    assertArrayEquals(recorded, Fault.encode(new RdmaException(reason, "no"), 56));
  }

  @Test
  void aRemoteRegionKeepsItsForm() {
    RemoteRegion region = new RemoteRegion(0x7f00_1122_3344L, 5L << 30, 0x0a0b0c0d, Access.READ);
    byte[] recorded = hex("44332211007f0000 0000004001000000 0d0c0b0a 01000000");
    assertEquals(region, RemoteRegion.decode(new UnsafeBuffer(recorded), 0));
    byte[] written = new byte[RemoteRegion.BYTES];
    region.encode(new UnsafeBuffer(written), 0);
    assertArrayEquals(recorded, written);
  }

  private static Probe echo() {
    return new Probe() {
      @Override
      public void onMessage(Connection c, int stream, DirectBuffer buffer, int at, int length) {
        super.onMessage(c, stream, buffer, at, length);
        assertEquals(OfferResult.ACCEPTED, c.offer(stream, buffer, at, length));
      }
    };
  }

  private static void assertGotBothMessages(Probe end) {
    assertArrayEquals(SMALL, end.receive().bytes());
    assertArrayEquals(LARGE, end.receive().bytes());
    end.assertClosedCleanly();
  }

  private static byte[] hex(String text) {
    return HexFormat.of().parseHex(text.replace(" ", ""));
  }
}

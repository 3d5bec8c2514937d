package io.rrdma.transport;

import static io.rrdma.verbs.RdmaException.Reason.CONNECTION_LOST;
import static io.rrdma.verbs.RdmaException.Reason.PROTOCOL_VIOLATION;
import static io.rrdma.verbs.RdmaException.Reason.TLS_FAILED;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.CapturedLog;
import io.rrdma.testing.TestEngine;
import io.rrdma.testing.Wiretap;
import io.rrdma.transport.frame.Frames;
import io.rrdma.transport.frame.Hello;
import io.rrdma.transport.tls.Tls;
import io.rrdma.verbs.RdmaException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the network sees of a connection, and what comes of its changes. */
@Tag("host")
class TlsTamperingCheck {
  private static final String SECRET = "the combination is 12345;";
  private static final int RECORDS = Frames.SEND_HEADER_BYTES + Frames.HEADER_BYTES;

  /** A record of a one-byte message. */
  private static final int RECORD_BYTES = 59;

  private static TlsFixture tls;

  private record Tapped(Wiretap tap, Probe client, Probe server) {}

  private final CapturedLog log = new CapturedLog(Connection.class);
  private final Rig rig = new Rig(new Setup(TestEngine.parse("iwarp"), Threading.SHARED));
  private final List<Wiretap> taps = new ArrayList<>();
  private Transport transport = rig.transport();

  @BeforeAll
  static void certify(@TempDir Path directory) {
    tls = TlsFixture.in(directory);
  }

  @AfterEach
  void close() throws IOException {
    for (Wiretap tap : taps) {
      tap.close();
    }
    rig.close();
    log.close();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aRecordingHoldsMessagesAndFaultsOnlyWithoutTls(boolean secured) throws IOException {
    Tapped link = secured ? tap() : tap(Tls.NONE, Tls.NONE, hello -> hello);
    exchangeSecrets(link.client, link.server);
    link.client.connection().abort(new RdmaException(CONNECTION_LOST, "last words"));
    link.server.assertFailed(CONNECTION_LOST, "last words");
    assertEquals(!secured, link.tap.recording().contains(SECRET));
    assertEquals(!secured, link.tap.recording().contains("last words"));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  @SuppressWarnings("restricted")
  void sharedMemoryHoldsMessagesOnlyWithoutTls(boolean secured, @TempDir Path directory)
      throws IOException {
    Path shm = directory.resolve("shm");
    Transport servers =
        rig.transport(b -> b.shmDirectory(shm).tls(secured ? tls.server() : Tls.NONE));
    Transport clients =
        rig.transport(b -> b.shmDirectory(shm).tls(secured ? tls.client() : Tls.NONE));
    Probe server = new Probe();
    Probe client = new Probe();
    clients.connect(servers.listen("shm://vault", server).address().toString(), client);
    exchangeSecrets(client, server);
    StringBuilder shared = new StringBuilder();
    for (String line : Files.readAllLines(Path.of("/proc/self/maps"))) {
      if (line.contains(shm.toString())) {
        long[] range =
            Arrays.stream(line.split(" ", -1)[0].split("-", -1))
                .mapToLong(hex -> Long.parseLong(hex, 16))
                .toArray();
        MemorySegment mapped = MemorySegment.ofAddress(range[0]).reinterpret(range[1] - range[0]);
        shared.append(new String(mapped.toArray(JAVA_BYTE), ISO_8859_1));
      }
    }
    assertFalse(shared.isEmpty());
    assertEquals(!secured, shared.indexOf(SECRET) >= 0);
  }

  /** The record's type, version and length, its text and its tag. */
  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2, 3, 4, 5, 13, RECORD_BYTES - 1})
  void aFlippedBitEndsTheConnectionAndDeliversNothing(int index) throws IOException {
    Tapped link = tap();
    changeRecord(
        link,
        2,
        records -> {
          assertEquals(RECORD_BYTES, records.length);
          records[index] ^= 1;
          return records;
        });
    deliverOne(link);
    link.client.send(1, new byte[] {1});
    link.server.assertFailed(TLS_FAILED, "altered");
    assertTrue(link.server.messages.isEmpty());
    link.client.assertFailed(TLS_FAILED, "altered");
  }

  @Test
  void aDroppedRecordEndsTheConnectionAtTheNextOne() throws IOException {
    Tapped link = tap();
    changeRecord(link, 1, _ -> new byte[0]);
    link.client.submit(
        connection -> {
          Probe.offer(connection, 1, new byte[1]);
          connection.flush();
          return Probe.offer(connection, 1, new byte[2]);
        });
    link.server.assertFailed(TLS_FAILED, "altered, dropped or repeated");
    link.client.assertFailed(TLS_FAILED, "altered, dropped or repeated");
    assertTrue(link.server.messages.isEmpty());
  }

  @Test
  void aDroppedLastRecordIsFoundByAHeartbeat() throws IOException {
    transport = rig.transport(builder -> builder.heartbeatTimeout(Duration.ofSeconds(2)));
    Tapped link = tap();
    changeRecord(link, 1, _ -> new byte[0]);
    link.client.send(1, new byte[1]);
    link.server.assertFailed(TLS_FAILED, "altered, dropped or repeated");
    assertTrue(link.server.messages.isEmpty());
  }

  @Test
  void aRepeatedRecordIsNotDeliveredTwice() throws IOException {
    Tapped link = tap();
    List<byte[]> seen = new ArrayList<>();
    link.tap.onSend =
        send -> {
          if (send[Frames.SEND_HEADER_BYTES] != Frames.SEALED) {
            return send;
          }
          seen.add(Arrays.copyOfRange(send, RECORDS, send.length));
          return withFrame(send, Frames.SEALED, seen.getFirst());
        };
    deliverOne(link);
    link.client.send(1, new byte[1]);
    link.server.assertFailed(TLS_FAILED, "altered, dropped or repeated");
    assertTrue(link.server.messages.isEmpty());
  }

  @Test
  void aFrameOutsideTlsIsAViolation() throws IOException {
    Tapped link = tap();
    link.tap.onSend = send -> withFrame(send, Frames.MESSAGE, new byte[8]);
    link.client.send(1, new byte[1]);
    link.server.assertFailed(PROTOCOL_VIOLATION, "outside TLS");
    assertTrue(link.server.messages.isEmpty());
  }

  @Test
  void anEndWithoutTlssCloseIsAFailure() throws IOException {
    Tapped link = tap();
    // FINISH and FINISHED get through, and the third record is the close.
    changeRecord(
        link,
        3,
        _ -> {
          link.tap.cut();
          return new byte[0];
        });
    link.client.connection().close();
    link.server.assertFailed(CONNECTION_LOST, "lost");
  }

  @Test
  void anAlteredHelloIsFound() throws IOException {
    Tapped link =
        tap(
            tls.client(),
            tls.server().withOneSided(true),
            hello -> {
              hello[new String(hello, ISO_8859_1).indexOf("RRDM") + 25] |= Hello.TLS_ONE_SIDED;
              return hello;
            });
    link.client.assertFailed(TLS_FAILED, "was altered on its way");
    assertFalse(link.server.connected.isDone());
  }

  @Test
  void strippingTlsFromAHelloGivesNoPlainConnection() throws IOException {
    Tapped link =
        tap(
            tls.client(),
            Tls.NONE,
            hello -> {
              hello[new String(hello, ISO_8859_1).indexOf("RRDM") + 25] &= ~Hello.TLS;
              return hello;
            });
    link.client.assertFailed(TLS_FAILED, "the server has none");
    assertFalse(link.server.connected.isDone());
  }

  private Tapped tap() throws IOException {
    Tapped link = tap(tls.client(), tls.server(), hello -> hello);
    link.client.connection();
    return link;
  }

  private Tapped tap(Tls ofClient, Tls ofServer, UnaryOperator<byte[]> onHello) throws IOException {
    Probe server = new Probe();
    Probe client = new Probe();
    Wiretap tap =
        new Wiretap(transport.listen(rig.newAddress(), ofServer, server).address().port());
    taps.add(tap);
    tap.onHello = onHello;
    transport.connect(tap.address(), ofClient, client);
    return new Tapped(tap, client, server);
  }

  /** Changes the records of the client's n-th sealed send from now on. */
  private static void changeRecord(Tapped link, int nth, UnaryOperator<byte[]> change) {
    AtomicInteger count = new AtomicInteger();
    link.tap.onSend =
        send ->
            send[Frames.SEND_HEADER_BYTES] == Frames.SEALED && count.incrementAndGet() == nth
                ? withFrame(
                    send,
                    Frames.SEALED,
                    change.apply(Arrays.copyOfRange(send, RECORDS, send.length)))
                : send;
  }

  /** A send with the same credits. */
  private static byte[] withFrame(byte[] send, int type, byte[] body) {
    return ByteBuffer.allocate(RECORDS + body.length)
        .put(send, 0, Frames.SEND_HEADER_BYTES)
        .put(Frames.of(type, body))
        .array();
  }

  private static void deliverOne(Tapped link) {
    link.client.send(1, new byte[1]);
    link.server.receive();
  }

  private static void exchangeSecrets(Probe client, Probe server) {
    for (int copies : new int[] {1, 1, 1, 200, 4000, 1}) {
      byte[] message = SECRET.repeat(copies).getBytes(ISO_8859_1);
      client.send(1, message);
      assertArrayEquals(message, server.receive().bytes());
      server.send(1, message);
      assertArrayEquals(message, client.receive().bytes());
    }
  }
}

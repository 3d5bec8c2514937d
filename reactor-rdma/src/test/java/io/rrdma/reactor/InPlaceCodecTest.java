package io.rrdma.reactor;

import static io.rrdma.testing.Await.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.verbs.RdmaException.Reason;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.agrona.DirectBuffer;
import org.agrona.ExpandableArrayBuffer;
import org.agrona.MutableDirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;
import reactor.core.publisher.Mono;

/** Codecs of routes whose messages have been large, and which are so given a claim to write in. */
@ParameterizedClass
@MethodSource("io.rrdma.reactor.Setup#engines")
class InPlaceCodecTest extends RigTest {
  private static final int LARGE = 200_000;

  private interface Writer {
    void write(byte[] message, MutableDirectBuffer buffer, int offset);
  }

  private volatile Writer writer = InPlaceCodecTest::put;
  private volatile boolean wasInPlace;
  private RdmaClient client;

  private final Route<byte[], byte[]> route =
      Route.of(
          "blobs",
          new Codec<byte[]>() {
            @Override
            public int encode(byte[] message, MutableDirectBuffer buffer, int offset) {
              wasInPlace = !(buffer instanceof ExpandableArrayBuffer);
              writer.write(message, buffer, offset);
              return message.length;
            }

            @Override
            public byte[] decode(DirectBuffer buffer, int offset, int length) throws Exception {
              return Codec.bytes().decode(buffer, offset, length);
            }
          },
          Codec.bytes());

  InPlaceCodecTest(Setup setup) {
    super(setup);
  }

  @BeforeEach
  void sendALargeMessage() {
    client = rig.connect(rig.serve(Rig.basics().onRequest(route, bytes -> Mono.just(bytes))));
    assertArrayEquals(blob(LARGE), client.request(route, blob(LARGE)).block(PATIENCE));
    assertFalse(wasInPlace);
  }

  @Test
  void aMessageNoLongerThanTheLastIsWrittenInPlace() {
    IntStream.of(LARGE, LARGE - 1, 20_000, 10, 0).forEach(this::assertEchoed);
  }

  @Test
  void aMessageThatOutgrowsItsClaimKeepsWhatWasWritten() {
    writer =
        (message, buffer, offset) -> {
          for (int at = 0; at < message.length; at += 1000) {
            buffer.putBytes(offset + at, message, at, 1000);
          }
        };
    assertEchoed(3 * LARGE);
  }

  @Test
  void aCodecThatAsksForTheArrayFindsItsBytesThere() {
    writer =
        (message, buffer, offset) -> {
          buffer.putBytes(offset, message, 0, 1000);
          buffer.checkLimit(offset + message.length);
          byte[] array = buffer.byteArray();
          assertSame(array, buffer.byteArray());
          assertEquals(message[999], array[offset + 999]);
          System.arraycopy(message, 1000, array, offset + 1000, message.length - 2000);
          int last = message.length - 1000;
          new UnsafeBuffer(buffer, offset + last, 1000).putBytes(0, message, last, 1000);
        };
    assertEchoed(LARGE);
  }

  /** What lies before a claim may not be mapped. */
  @Test
  void aCodecReachesNothingBeforeItsClaim() {
    writer =
        (message, buffer, offset) -> {
          byte first = buffer.getByte(0);
          buffer.putByte(0, first); // Only what is in the claim can be written.
          put(message, buffer, offset);
        };
    assertEchoed(LARGE);
  }

  @Test
  void aCodecThatThrowsFailsOnlyItsCallAndCannotUseItsBufferLater() {
    AtomicReference<MutableDirectBuffer> kept = new AtomicReference<>();
    writer =
        (message, buffer, offset) -> {
          put(message, buffer, offset);
          kept.set(buffer);
          throw new IllegalStateException("no more ink");
        };
    Rig.assertFails(Reason.CODEC_FAILED, false, "no more ink", client.request(route, blob(LARGE)));
    assertTrue(wasInPlace);
    assertThrows(IllegalStateException.class, () -> kept.get().putLong(100, 1));
    assertThrows(IndexOutOfBoundsException.class, () -> kept.get().getLong(100));
    writer = InPlaceCodecTest::put;
    assertEchoed(LARGE);
  }

  @Test
  void aCodecCanMakeCallsItself() {
    List<CompletableFuture<byte[]>> inner = new CopyOnWriteArrayList<>();
    int[] sizes = {5, LARGE + 1};
    writer =
        (message, buffer, offset) -> {
          buffer.putBytes(offset, message, 0, 1000);
          IntStream.of(sizes)
              .forEach(n -> inner.add(client.request(Rig.MIRROR, blob(n)).toFuture()));
          buffer.putBytes(offset + 1000, message, 1000, message.length - 1000);
        };
    assertEchoed(LARGE);
    for (int i = 0; i < sizes.length; i++) {
      assertArrayEquals(blob(sizes[i]), Mono.fromFuture(inner.get(i)).block(PATIENCE));
    }
  }

  private void assertEchoed(int length) {
    assertArrayEquals(blob(length), client.request(route, blob(length)).block(PATIENCE));
    assertTrue(wasInPlace);
  }

  private static void put(byte[] message, MutableDirectBuffer buffer, int offset) {
    buffer.putBytes(offset, message);
  }

  private static byte[] blob(int length) {
    byte[] bytes = new byte[length];
    new SplittableRandom(length).nextBytes(bytes);
    return bytes;
  }
}

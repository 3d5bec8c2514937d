package io.rrdma.stress;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.foreign.Arena;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.agrona.ExpandableArrayBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The soak test's checks can fail. */
@Tag("host")
class VerdictTest {
  /** A field, so that the collector cannot take it. */
  byte[] kept;

  @Test
  void eachKindOfLeakIsSeen() throws Exception {
    CompletableFuture<Void> end = new CompletableFuture<>();
    Path path = Files.createTempFile(Path.of("/dev/shm"), "rrdma-verdict", "");
    try (Arena arena = Arena.ofConfined()) {
      arena.allocate(4096);
      Readings readings = new Readings(1, Duration.ZERO);
      readings.take();
      assertEquals(List.of(), readings.grown());

      kept = new byte[8 << 20];
      arena.allocate(96 << 20).fill((byte) 1);
      Thread.ofPlatform().daemon().start(end::join);
      try (FileChannel file =
          FileChannel.open(path, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
        file.map(FileChannel.MapMode.READ_WRITE, 0, 2 << 20, arena);
        readings.take();
      }
      assertEquals(List.of(Gauge.values()), readings.grown());
    } finally {
      end.complete(null);
      Files.delete(path);
    }
  }

  @Test
  void aCrateThatIsDamagedCutShortOrOutOfPlaceIsSeen() {
    Crate crate = new Crate(5, 20_000);
    UnsafeBuffer copy = new UnsafeBuffer(new byte[crate.length()]);
    copy.putBytes(0, Crate.STOCK, crate.offset(), crate.length());
    assertTrue(crate.matches(copy, 0, crate.length()));
    assertFalse(crate.matches(copy, 0, crate.length() - 1));
    for (int at : new int[] {0, 8191, 8192, crate.length() - 1}) {
      copy.byteArray()[at] ^= 1;
      assertFalse(crate.matches(copy, 0, crate.length()));
      copy.byteArray()[at] ^= 1;
    }
    assertEquals(3, Stream.of(Crate.of(1, 0), Crate.of(1, 1), Crate.of(2, 0)).distinct().count());
  }

  @Test
  void aChangeToAnyByteOfAParcelIsSeen() throws Exception {
    Parcel parcel = new Parcel(7, 3, 20);
    ExpandableArrayBuffer buffer = new ExpandableArrayBuffer();
    int length = Parcel.CODEC.encode(parcel, buffer, 0);
    assertEquals(parcel, Parcel.CODEC.decode(buffer, 0, length));
    for (int i = 0; i < length; i++) {
      buffer.byteArray()[i] ^= 1;
      assertThrows(IllegalStateException.class, () -> Parcel.CODEC.decode(buffer, 0, length));
      buffer.byteArray()[i] ^= 1;
    }
  }
}

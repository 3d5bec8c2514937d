package io.rrdma.transport;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Await;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.agrona.concurrent.UnsafeBuffer;

/** What {@link ClosedRegionTest} runs in a child JVM. */
final class ClosedRegionScenes {
  private enum Kind {
    SHM,
    PRIVATE,
    FILE
  }

  private static final int BYTES = (1 << 20) + 100;

  /** More than malloc keeps for itself when it is freed. */
  private static final int LARGE = 33 << 20;

  private final Kind kind;
  private final Path shm;
  private final Path file;

  private ClosedRegionScenes(Kind kind, Path directory) throws IOException {
    this.kind = kind;
    file = Files.createTempFile(directory, "file", "");
    // No directory can be made under a file, so the memory is private.
    shm = kind == Kind.PRIVATE ? file.resolve("shm") : directory.resolve("shm");
  }

  public static void main(String[] arguments) throws Exception {
    for (Kind kind : Kind.values()) {
      ClosedRegionScenes scenes = new ClosedRegionScenes(kind, Path.of(arguments[1]));
      scenes.aSegmentWorksUntilItIsFreed();
      if (arguments[0].equals("guarded")) {
        scenes.everyWrapperOutlivesItsRegionAndItsTransport();
        scenes.aWriterThatRacesWithTheCloseLives();
        scenes.closingGivesThePagesBack();
        scenes.churnReusesAddressesButNotThoseOfABufferThatIsKept();
      }
    }
  }

  private void aSegmentWorksUntilItIsFreed() throws IOException {
    try (Transport transport = transport()) {
      Region region = open(transport, BYTES);
      MemorySegment memory = region.memory();
      assertEquals(BYTES, memory.byteSize());
      assertEquals(kind != Kind.PRIVATE, memory.isMapped());
      memory.set(JAVA_BYTE, BYTES - 1, (byte) 7);
      if (kind == Kind.FILE) {
        memory.force();
        memory.asSlice(BYTES - 1).force();
        assertEquals(7, Files.readAllBytes(file)[BYTES - 1]);
      }
      region.close();
      assertThrows(IllegalStateException.class, () -> memory.get(JAVA_BYTE, 0));
      for (long absurd : new long[] {1L << 60, Long.MAX_VALUE}) {
        assertEquals(
            Reason.LIMIT_REACHED,
            assertThrows(RdmaException.class, () -> transport.allocate(absurd)).reason());
      }
    }
  }

  private void everyWrapperOutlivesItsRegionAndItsTransport() throws IOException {
    for (boolean byAddress : new boolean[] {false, true}) {
      for (boolean regionFirst : new boolean[] {true, false}) {
        List<UnsafeBuffer> buffers = wrapAndClose(byAddress, regionFirst);
        System.gc();
        for (UnsafeBuffer buffer : buffers) {
          buffer.setMemory(0, buffer.capacity(), (byte) 9);
          assertEquals(9, buffer.getByte(buffer.capacity() - 1));
        }
        offer(buffers);
        if (kind == Kind.FILE) {
          assertArrayEquals(new byte[BYTES], Files.readAllBytes(file));
        }
      }
    }
  }

  private List<UnsafeBuffer> wrapAndClose(boolean byAddress, boolean regionFirst)
      throws IOException {
    try (Transport transport = transport()) {
      Region region = open(transport, BYTES);
      MemorySegment memory = region.memory();
      UnsafeBuffer whole =
          byAddress
              ? new UnsafeBuffer(memory.address(), BYTES)
              : new UnsafeBuffer(memory.asByteBuffer());
      List<UnsafeBuffer> buffers = new ArrayList<>(List.of(whole, new UnsafeBuffer(whole, 8, 64)));
      if (!byAddress) {
        buffers.add(new UnsafeBuffer(memory.asSlice(BYTES - 64).asByteBuffer()));
        buffers.add(new UnsafeBuffer(memory.asByteBuffer().slice(4096, 20_000)));
      }
      if (regionFirst) {
        region.close();
      }
      return buffers;
    }
  }

  private static void offer(List<UnsafeBuffer> buffers) {
    try (Transport transport = Transport.builder().threading(Threading.CALLER).build()) {
      List<Integer> arrived = new ArrayList<>();
      Listener listener =
          transport.listen(
              "iwarp://127.0.0.1:0",
              (_, _, in, at, length) -> arrived.add(in.getByte(at + length - 1) * length));
      Connection server = transport.connect(listener.address().toString(), (_, _, _, _, _) -> {});
      for (UnsafeBuffer buffer : buffers) {
        while (server.offer(1, buffer, 0, buffer.capacity()) == OfferResult.BACK_PRESSURED) {
          transport.poll(Duration.ofMillis(1));
        }
      }
      while (arrived.size() < buffers.size() && server.isOpen()) {
        transport.poll(Duration.ofMillis(1));
      }
      assertEquals(buffers.stream().map(buffer -> 9 * buffer.capacity()).toList(), arrived);
    }
  }

  private void aWriterThatRacesWithTheCloseLives() throws Exception {
    try (Transport transport = transport()) {
      Region region = open(transport, BYTES);
      UnsafeBuffer buffer = new UnsafeBuffer(region.memory().address(), BYTES);
      AtomicLong writes = new AtomicLong();
      AtomicBoolean done = new AtomicBoolean();
      Runnable write =
          () -> {
            while (!done.get()) {
              buffer.putLongVolatile(0, writes.incrementAndGet());
            }
          };
      Thread writer = Thread.ofPlatform().daemon().start(write);
      Await.until("it writes", () -> writes.get() > 0);
      region.close();
      long atClose = writes.get();
      Await.until("it writes after the close", () -> writes.get() > atClose + 1);
      done.set(true);
      writer.join();
    }
  }

  private void closingGivesThePagesBack() throws IOException {
    try (Transport transport = transport()) {
      Region region = open(transport, LARGE);
      region.memory().fill((byte) 1);
      String path = (kind == Kind.FILE ? file : shm).toString();
      assertEquals(kind != Kind.PRIVATE, maps().contains(path));
      long before = residentBytes();
      region.close();
      assertTrue(before - residentBytes() > LARGE / 2, "The pages are still resident");
      assertFalse(maps().contains(path), "A mapping still holds the file's space");
    }
  }

  private void churnReusesAddressesButNotThoseOfABufferThatIsKept() throws IOException {
    try (Transport transport = transport()) {
      Set<Long> addresses = new HashSet<>();
      long mappings = maps().lines().count();
      UnsafeBuffer kept;
      try (Region first = open(transport, 5000)) {
        kept = new UnsafeBuffer(first.memory().asByteBuffer());
      }
      for (int bytes = 5000; bytes < 5100; bytes++) {
        if (bytes % 20 == 0) {
          System.gc();
        }
        Region region = open(transport, bytes);
        kept.putByte(0, (byte) 9);
        assertArrayEquals(new byte[bytes], region.memory().toArray(JAVA_BYTE));
        addresses.add(region.memory().address());
        UnsafeBuffer buffer = new UnsafeBuffer(region.memory().address(), bytes);
        region.close();
        buffer.setMemory(0, bytes, (byte) 9);
      }
      assertTrue(addresses.size() < 60, addresses.size() + " addresses");
      assertTrue(maps().lines().count() < mappings + 60, maps());
    }
  }

  private Transport transport() {
    return Transport.builder().threading(Threading.CALLER).shmDirectory(shm).build();
  }

  private Region open(Transport transport, int bytes) throws IOException {
    return kind == Kind.FILE
        ? transport.map(Files.write(file, new byte[bytes]))
        : transport.allocate(bytes);
  }

  private static String maps() throws IOException {
    return Files.readString(Path.of("/proc/self/maps"));
  }

  private static long residentBytes() throws IOException {
    return Files.readAllLines(Path.of("/proc/self/status")).stream()
        .filter(line -> line.startsWith("VmRSS:"))
        .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) << 10)
        .sum();
  }
}

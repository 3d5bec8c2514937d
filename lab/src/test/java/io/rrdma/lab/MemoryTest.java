package io.rrdma.lab;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Await;
import io.rrdma.verbs.Completion;
import io.rrdma.verbs.MemoryAccess;
import io.rrdma.verbs.MemoryRegion;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.SendRequest;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What the transport's grants and mapped regions rely on. */
class MemoryTest {
  private static final Set<MemoryAccess> WRITABLE =
      Set.of(MemoryAccess.LOCAL_WRITE, MemoryAccess.REMOTE_WRITE);
  private static final Set<MemoryAccess> READABLE = Set.of(MemoryAccess.REMOTE_READ);

  @AutoClose private final Pair pair = new Pair();

  @Test
  void theKeyAndAddressOfAnExposedRegionDoNotComeBack() {
    MemorySegment page = pair.server.region.memory();
    Set<List<Long>> names = new HashSet<>();
    for (int i = 0; i < 1000; i++) {
      try (MemoryRegion region = pair.server.domain.expose(page, READABLE)) {
        assertTrue(
            names.add(List.of(region.address(), (long) region.remoteKey())),
            "A name came back after " + i + " registrations");
      }
    }
  }

  @Test
  void anExposedRegionIsReadAtItsOwnAddress() {
    MemorySegment rest = pair.server.region.memory().asSlice(1001);
    rest.setString(0, "exposed");
    assertEquals(Completion.Status.SUCCESS, read(pair.server.domain.expose(rest, READABLE)));
    assertEquals("exposed", pair.client.region.memory().getString(0));
  }

  /** siw's library takes the 145th page of a context's queues for an error. */
  @Test
  void smallQueuesCanBeMadeOneAfterAnother() {
    for (int i = 0; i < 150; i++) {
      assertTrue(pair.server.domain.device().createCompletionQueue(1, () -> {}).capacity() >= 1);
    }
  }

  @Test
  void aDeregisteredKeyStopsWorkingAtOnce() {
    MemoryRegion region = pair.server.domain.register(pair.server.region.memory(), READABLE);
    assertEquals(Completion.Status.SUCCESS, read(region));
    region.close();
    assertTrue(read(region) != Completion.Status.SUCCESS);
  }

  @Test
  void aFileInMemoryCanBeRegisteredForWriting() throws IOException {
    MemorySegment file = map(Path.of("/dev/shm"), FileChannel.MapMode.READ_WRITE);
    pair.server.domain.register(file, WRITABLE).close();
    assertIsServed(file);
  }

  @Test
  void aFileOnDiskCanBeRegisteredForReading() throws IOException {
    assertIsServed(map(Path.of("."), FileChannel.MapMode.READ_ONLY));
  }

  @Test
  @Tag("guest") // Linux allowed it before 6.5.
  void aFileOnDiskIsRefusedForWritingWithTheRemedy() throws IOException {
    MemorySegment file = map(Path.of("."), FileChannel.MapMode.READ_WRITE);
    var refusal =
        assertThrows(RdmaException.class, () -> pair.server.domain.register(file, WRITABLE));
    assertTrue(refusal.getMessage().contains("tmpfs"), refusal::getMessage);
    assertIsServed(file);
  }

  private void assertIsServed(MemorySegment file) {
    assertEquals(Completion.Status.SUCCESS, read(pair.server.domain.register(file, READABLE)));
    assertEquals("on file", pair.client.region.memory().getString(0));
  }

  private Completion.Status read(MemoryRegion from) {
    MemoryRegion sink = pair.client.domain.register(pair.client.region.memory(), WRITABLE);
    pair.client.queuePair.post(
        new SendRequest().read(1, from.address(), from.remoteKey()).segment(sink, 0, 64));
    List<Completion.Status> status = new ArrayList<>();
    Await.until(
        "the read ends", () -> pair.client.completions.poll(c -> status.add(c.status()), 1) > 0);
    return status.getFirst();
  }

  static MemorySegment map(Path directory, FileChannel.MapMode mode) throws IOException {
    Path path = directory.resolve("rrdma-mapped-" + System.nanoTime());
    try (FileChannel file = FileChannel.open(path, CREATE, READ, WRITE)) {
      file.write(ByteBuffer.allocate(4096).put("on file".getBytes(StandardCharsets.UTF_8)).clear());
      path.toFile().deleteOnExit();
      return file.map(mode, 0, 4096, Arena.ofAuto());
    }
  }
}

package io.rrdma.transport;

import static io.rrdma.transport.Probe.bytes;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Await;
import io.rrdma.testing.TestEngine;
import io.rrdma.verbs.RdmaException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("host")
class MappedFileTest extends RigTest {
  private static final int LENGTH = 1_000_000;

  @TempDir Path directory;

  MappedFileTest() {
    super(new Setup(TestEngine.parse("shm"), Threading.SHARED));
  }

  @Test
  void aPartThatIsEmptyOrOutsideTheFileIsRefusedAndTheFileStaysAsItIs() throws IOException {
    Transport transport = rig.transport();
    Path file = Files.write(directory.resolve("ten"), bytes(10));
    for (long[] part : new long[][] {{0, 0}, {0, -1}, {-1, 1}}) {
      assertThrows(IllegalArgumentException.class, () -> transport.map(file, part[0], part[1]));
    }
    for (long[] part : new long[][] {{0, 11}, {10, 1}, {Long.MAX_VALUE, 2}, {2, Long.MAX_VALUE}}) {
      var refusal = assertThrows(RdmaException.class, () -> transport.map(file, part[0], part[1]));
      assertTrue(refusal.getMessage().endsWith("do not fit its 10"), refusal.getMessage());
    }
    assertThrows(RdmaException.class, () -> transport.mapReadOnly(directory.resolve("no"), 0, 1));
    assertThrows(RdmaException.class, () -> transport.mapReadOnly(directory, 0, 1));
    assertArrayEquals(bytes(10), Files.readAllBytes(file));
    assertEquals(bytes(10)[9], transport.mapReadOnly(file, 9, 1).memory().get(JAVA_BYTE, 0));
  }

  /** Not even root may open a running program for writing. */
  @Test
  void aFileThatMayOnlyBeReadIsMappedReadOnly() {
    Transport transport = rig.transport();
    Path program = Path.of("/proc/self/exe");
    assertThrows(RdmaException.class, () -> transport.map(program, 1, 3));
    Region magic = transport.mapReadOnly(program, 1, 3);
    assertArrayEquals(new byte[] {'E', 'L', 'F'}, magic.memory().toArray(JAVA_BYTE));
    UnsafeBuffer stale = new UnsafeBuffer(magic.memory().asByteBuffer());
    magic.close();
    assertEquals(0, stale.getByte(0));
  }

  @Test
  void aPeerReadsAPartBeyondFourGibibytesWhileItsOwnerIsStuck() throws IOException {
    long offset = (4L << 30) + 12_345;
    Path file = directory.resolve("sparse");
    try (RandomAccessFile sparse = new RandomAccessFile(file.toFile(), "rw")) {
      sparse.seek(offset);
      sparse.write(bytes(LENGTH));
    }
    Path shm = directory.resolve("s");
    Rig.Pair pair = rig.pair(builder -> builder.shmDirectory(shm));
    Region part = pair.serverSide().mapReadOnly(file, offset, LENGTH);
    Region sink = pair.clientSide().allocate(LENGTH);
    Grant grant = pair.server().grant(part, 0, LENGTH, Access.READ, 1);
    RemoteRegion remote = grant.remote();
    pair.server().send(1, bytes(0));
    pair.client().receive();
    CompletableFuture<Void> stuck = new CompletableFuture<>();
    CompletableFuture<Void> free = new CompletableFuture<>();
    Runnable block =
        () -> {
          stuck.complete(null);
          free.join();
        };
    try {
      assertTrue(pair.server().connection().execute(block));
      Probe.get(stuck);
      pair.client().submit(c -> c.read(remote, 0, sink, 0, LENGTH, 2));
      assertEquals(LENGTH, pair.client().result(2));
    } finally {
      free.complete(null);
    }
    assertArrayEquals(bytes(LENGTH), sink.memory().toArray(JAVA_BYTE));
    assertEquals(1, notes(shm).size());
    pair.server().call(_ -> grant.revoke(3));
    pair.server().result(3);
    part.close();
    Await.until("the note is gone", () -> notes(shm).isEmpty());
  }

  @Test
  void whereUsersShareTheDirectoryNoFileIsNamedAndItsOwnerServes() throws IOException {
    Path file = Files.write(directory.resolve("file"), bytes(LENGTH));
    Path shm = directory.resolve("s");
    String group = Files.getAttribute(file, "unix:gid").toString();
    Rig.Pair pair = rig.pair(builder -> builder.shmDirectory(shm).shmGroup(group));
    Region part = pair.serverSide().mapReadOnly(file, 0, LENGTH);
    Region sink = pair.clientSide().allocate(LENGTH);
    RemoteRegion remote = pair.server().grant(part, 0, LENGTH, Access.READ, 1).remote();
    pair.client().submit(c -> c.read(remote, 0, sink, 0, LENGTH, 2));
    assertEquals(LENGTH, pair.client().result(2));
    assertArrayEquals(bytes(LENGTH), sink.memory().toArray(JAVA_BYTE));
    assertEquals(List.of(), notes(shm));
  }

  private static List<String> notes(Path shm) {
    return Stream.of(shm.toFile().listFiles())
        .flatMap(part -> Stream.of(part.list()))
        .filter(name -> name.startsWith("file-"))
        .toList();
  }
}

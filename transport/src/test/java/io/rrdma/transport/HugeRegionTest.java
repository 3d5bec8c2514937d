package io.rrdma.transport;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.rrdma.testing.TestEngine;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The regions are sparse files, so that only the pages that are touched take room. */
@Tag("host")
class HugeRegionTest {
  private static final long SIZE = 5L << 30;
  private static final int LENGTH = 1_500_000;

  @TempDir Path directory;

  @ParameterizedTest
  @ValueSource(strings = {"shm", "iwarp"})
  void fiveGibibytesAreWrittenAndReadAcrossTheTwoAndFourGibibyteMarks(String engine)
      throws Exception {
    try (Rig rig = new Rig(new Setup(TestEngine.parse(engine), Threading.SHARED))) {
      Rig.Pair pair = rig.pair();
      Region theirs = pair.serverSide().map(sparse("theirs"));
      Region ours = pair.clientSide().map(sparse("ours"));
      RemoteRegion remote = pair.server().grant(theirs, 0, SIZE, Access.READ_WRITE, 0).remote();
      int seed = 0;
      for (long at : new long[] {(2L << 30) - 1000, 3L << 30, (4L << 30) - 1000, SIZE - LENGTH}) {
        byte[] data = Probe.bytes(LENGTH - seed++);
        long back = at - (1L << 29);
        ours.memory().asSlice(at).copyFrom(MemorySegment.ofArray(data));
        pair.client().submit(c -> c.write(remote, at, ours, at, data.length, at));
        pair.client().submit(c -> c.read(remote, at, ours, back, data.length, back));
        assertEquals(data.length, pair.client().result(back));
        assertArrayEquals(data, theirs.memory().asSlice(at, data.length).toArray(JAVA_BYTE));
        assertArrayEquals(data, ours.memory().asSlice(back, data.length).toArray(JAVA_BYTE));
      }
    }
  }

  private Path sparse(String name) throws IOException {
    Path path = directory.resolve(name);
    try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "rw")) {
      file.setLength(SIZE);
    }
    return path;
  }
}

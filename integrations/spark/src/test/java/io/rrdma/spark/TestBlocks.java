package io.rrdma.spark;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import io.rrdma.spark.serve.ShuffleFiles;
import io.rrdma.spark.wire.BlockRange;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.network.buffer.FileSegmentManagedBuffer;
import org.apache.spark.network.util.MapConfigProvider;
import org.apache.spark.network.util.TransportConf;

/** The files of one shuffle's map tasks. */
final class TestBlocks implements ShuffleFiles.Index {
  static final int SHUFFLE = 7;
  static final TransportConf CONF = new TransportConf("shuffle", MapConfigProvider.EMPTY);

  final Map<Long, long[]> offsets = new ConcurrentHashMap<>();
  private final SplittableRandom random = new SplittableRandom(1);
  private final Path directory;

  TestBlocks(Path directory) {
    this.directory = directory;
  }

  static String name(long map, int partition) {
    return "shuffle_" + SHUFFLE + "_" + map + "_" + partition;
  }

  Path file(long map) {
    return directory.resolve(map + ".data");
  }

  /** Writes or replaces a map task's file, and returns its blocks by name. */
  Map<String, byte[]> write(long map, int... sizes) throws IOException {
    return writeAt(map, 0, sizes);
  }

  Map<String, byte[]> writeAt(long map, long start, int... sizes) throws IOException {
    Map<String, byte[]> blocks = new LinkedHashMap<>();
    long[] starts = new long[sizes.length + 1];
    starts[0] = start;
    Path draft = directory.resolve("draft");
    try (RandomAccessFile out = new RandomAccessFile(draft.toFile(), "rw")) {
      out.seek(start);
      for (int i = 0; i < sizes.length; i++) {
        byte[] bytes = new byte[sizes[i]];
        random.nextBytes(bytes);
        out.write(bytes);
        blocks.put(name(map, i), bytes);
        starts[i + 1] = starts[i] + sizes[i];
      }
    }
    Files.move(draft, file(map), ATOMIC_MOVE);
    offsets.put(map, starts);
    return blocks;
  }

  @Override
  public FileSegmentManagedBuffer find(BlockRange block) throws IOException {
    long[] starts = offsets.get(block.mapId());
    if (starts == null) {
      throw new NoSuchFileException(block.mapId() + ".index");
    }
    long start = starts[block.start()];
    return new FileSegmentManagedBuffer(
        CONF, file(block.mapId()).toFile(), start, starts[block.end()] - start);
  }
}

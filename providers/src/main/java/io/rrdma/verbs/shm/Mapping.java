package io.rrdma.verbs.shm;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.rrdma.verbs.driver.Uninterrupted;
import io.rrdma.verbs.engine.Allocation;
import io.rrdma.verbs.engine.Pages;
import io.rrdma.verbs.engine.RegionMemory;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.OpenOption;
import java.nio.file.Path;

/** A file in memory. It is written in full first: a hole in a full tmpfs would kill the JVM. */
final class Mapping implements AutoCloseable {
  private interface Mapper<T> {
    T map(FileChannel file) throws IOException;
  }

  private static final int CHUNK = 64 * 1024;
  private static final ByteBuffer ZEROS =
      Arena.global().allocate(CHUNK).asReadOnly().asByteBuffer();

  final MemorySegment memory;
  private final Arena arena;

  @SuppressWarnings("MustBeClosedChecker") // By close().
  private Mapping(FileChannel file, FileChannel.MapMode mode) throws IOException {
    arena = Arena.ofShared();
    memory = file.map(mode, 0, file.size(), arena);
  }

  /** Makes and maps a file of zeros, or leaves none. */
  static Mapping create(Path path, long bytes) throws IOException {
    return create(path, bytes, file -> new Mapping(file, FileChannel.MapMode.READ_WRITE));
  }

  static Pages createPages(Path path, long bytes) throws IOException {
    return create(path, bytes, Mapping::pages);
  }

  static Pages openPages(Path path) throws IOException {
    return open(path, Mapping::pages, READ, WRITE);
  }

  static Mapping open(Path path) throws IOException {
    return open(path, file -> new Mapping(file, FileChannel.MapMode.READ_WRITE), READ, WRITE);
  }

  static Mapping openReadOnly(Path path) throws IOException {
    return open(path, file -> new Mapping(file, FileChannel.MapMode.READ_ONLY), READ);
  }

  /** Hands the memory over for the application to see. The result takes this mapping's place. */
  Allocation expose() {
    return RegionMemory.adopt(memory, arena);
  }

  @Override
  public void close() {
    if (arena.scope().isAlive()) {
      arena.close();
    }
  }

  /** Closing a shared arena would stop every thread for a moment. */
  private static Pages pages(FileChannel file) throws IOException {
    try (Arena arena = Arena.ofConfined()) {
      return Pages.sharing(file.map(FileChannel.MapMode.READ_WRITE, 0, file.size(), arena));
    }
  }

  private static <T> T create(Path path, long bytes, Mapper<T> mapper) throws IOException {
    return Uninterrupted.call(
        () -> {
          try (FileChannel file = FileChannel.open(path, CREATE_NEW, READ, WRITE)) {
            ByteBuffer zeros = ZEROS.duplicate();
            for (long left = bytes; left > 0; ) {
              left -= file.write(zeros.clear().limit((int) Math.min(left, CHUNK)));
            }
            return mapper.map(file);
          } catch (IOException e) {
            Directory.remove(path);
            throw e;
          }
        });
  }

  private static <T> T open(Path path, Mapper<T> mapper, OpenOption... options) throws IOException {
    return Uninterrupted.call(
        () -> {
          try (FileChannel file = FileChannel.open(path, options)) {
            return mapper.map(file);
          }
        });
  }
}

package io.rrdma.verbs.engine;

import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.rrdma.verbs.driver.Uninterrupted;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;
import org.jspecify.annotations.Nullable;

/** A part of the application's file in memory. It holds no descriptor. Any thread may call. */
public final class MappedFile implements Allocation {
  /** As a length: all of the file. */
  public static final long WHOLE = -1;

  private static final ConcurrentSkipListMap<Long, MappedFile> READ_ONLY =
      new ConcurrentSkipListMap<>();

  private final NamedFile file;
  private final long offset;
  private final Allocation pages;
  private final MemorySegment memory;

  private MappedFile(NamedFile file, long offset, Allocation pages) {
    this.file = file;
    this.offset = offset;
    this.pages = pages;
    memory = pages.memory().asSlice(offset % Pages.SIZE);
  }

  /** Maps a part that lies within the file, which therefore never grows. */
  public static MappedFile map(Path path, long offset, long length, boolean writable)
      throws IOException {
    NamedFile file = NamedFile.at(path);
    Allocation pages = Uninterrupted.call(() -> mapPages(path, offset, length, writable));
    MappedFile mapped = new MappedFile(file, offset, pages);
    if (!writable && file.isInPlace()) {
      READ_ONLY.put(mapped.memory.address(), mapped);
    }
    return mapped;
  }

  /** The read-only mapping that {@code part} is a slice of. */
  public static @Nullable MappedFile readOnlyAround(MemorySegment part) {
    Map.Entry<Long, MappedFile> below = READ_ONLY.floorEntry(part.address());
    return below != null
            && part.address() + part.byteSize()
                <= below.getKey() + below.getValue().memory.byteSize()
        ? below.getValue()
        : null;
  }

  public NamedFile file() {
    return file;
  }

  /** Where the file's first byte would be, if it were mapped too. */
  public long fileAddress() {
    return memory.address() - offset;
  }

  @Override
  public MemorySegment memory() {
    return memory;
  }

  @Override
  public void close() {
    // First, since the address can belong to other memory as soon as it is freed.
    READ_ONLY.remove(memory.address(), this);
    pages.close();
  }

  private static Allocation mapPages(Path path, long offset, long length, boolean writable)
      throws IOException {
    try (FileChannel channel =
        FileChannel.open(path, writable ? Set.of(READ, WRITE) : Set.of(READ))) {
      long size = channel.size();
      long bytes = length == WHOLE ? size : length;
      if (bytes == 0) {
        throw new IOException("it is empty, so give it its size first");
      } else if (bytes > size - offset) {
        throw new IOException(
            "%d bytes at offset %d do not fit its %d".formatted(bytes, offset, size));
      }
      long lead = offset % Pages.SIZE;
      return RegionMemory.map(
          channel, writable ? MapMode.READ_WRITE : MapMode.READ_ONLY, offset - lead, lead + bytes);
    }
  }
}

package io.rrdma.transport.memory;

import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.rrdma.transport.Region;
import io.rrdma.transport.link.Teardown;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.driver.Uninterrupted;
import io.rrdma.verbs.engine.Allocation;
import io.rrdma.verbs.engine.Engine;
import io.rrdma.verbs.engine.EngineOptions;
import io.rrdma.verbs.engine.RegionMemory;
import io.rrdma.verbs.engine.Relocation;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Makes a transport's regions, and frees those that are left when it closes. Any thread may call.
 */
public final class Regions {
  private final EngineOptions options;
  private final Set<LocalRegion> open = ConcurrentHashMap.newKeySet();

  public Regions(EngineOptions options) {
    this.options = options;
  }

  public Region allocate(long bytes) {
    if (bytes <= 0) {
      throw new IllegalArgumentException("A region needs at least one byte, not " + bytes);
    }
    for (Engine engine : Engine.all()) {
      Allocation shared = engine.allocate(bytes, options);
      if (shared != null) {
        return addAllocated(shared, bytes);
      }
    }
    try {
      return addAllocated(RegionMemory.allocate(bytes), bytes);
    } catch (IOException | OutOfMemoryError e) {
      throw new RdmaException(
          Reason.LIMIT_REACHED, "There is no memory for a region of " + bytes + " bytes", e);
    }
  }

  @SuppressWarnings("MustBeClosedChecker") // The region closes its arena.
  public Region map(Path file) {
    Arena arena = Arena.ofShared();
    try {
      Allocation mapped =
          RegionMemory.adopt(Uninterrupted.call(() -> mapWhole(file, arena)), arena);
      return add(mapped.memory(), null, mapped);
    } catch (IOException e) {
      arena.close();
      throw new RdmaException(
          Reason.INVALID_ARGUMENT, "Cannot map " + file + " to read and write: " + e, e);
    }
  }

  public Region wrap(MemorySegment memory) {
    // A confined segment is accessible to its owner alone, and so not to this thread object.
    if (!memory.isNative()
        || memory.byteSize() == 0
        || !memory.scope().isAlive()
        || !memory.isAccessibleBy(Thread.ofVirtual().unstarted(() -> {}))) {
      throw new IllegalArgumentException(
          "A region needs live native memory that any thread may use, as from Arena.ofShared(), not "
              + memory);
    }
    return add(memory, null, () -> {});
  }

  /** Checks that a region is this transport's, and open. */
  @SuppressWarnings("ReferenceEquality")
  public LocalRegion own(Region region) {
    if (!(Objects.requireNonNull(region, "region") instanceof LocalRegion local)
        || local.siblings != open) {
      throw new IllegalArgumentException("The region belongs to another transport");
    }
    local.requireOpen();
    return local;
  }

  public void closeAll() {
    Teardown.closeAll(open);
  }

  private static MemorySegment mapWhole(Path file, Arena arena) throws IOException {
    try (FileChannel channel = FileChannel.open(file, READ, WRITE)) {
      if (channel.size() == 0) {
        throw new IOException("it is empty, so give it its size first");
      }
      return channel.map(FileChannel.MapMode.READ_WRITE, 0, channel.size(), arena);
    }
  }

  private Region addAllocated(Allocation allocation, long bytes) {
    MemorySegment memory = allocation.memory().asSlice(0, bytes);
    return add(memory, new Relocation(memory), allocation);
  }

  private Region add(MemorySegment memory, @Nullable Relocation relocation, AutoCloseable source) {
    LocalRegion region = new LocalRegion(open, memory, relocation, () -> Teardown.close(source));
    open.add(region);
    return region;
  }
}

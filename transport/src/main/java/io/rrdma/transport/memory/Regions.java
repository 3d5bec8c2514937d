package io.rrdma.transport.memory;

import io.rrdma.transport.Region;
import io.rrdma.transport.link.Teardown;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.engine.Allocation;
import io.rrdma.verbs.engine.Engine;
import io.rrdma.verbs.engine.EngineOptions;
import io.rrdma.verbs.engine.MappedFile;
import io.rrdma.verbs.engine.RegionMemory;
import io.rrdma.verbs.engine.Relocation;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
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

  public Region map(Path file) {
    return addMapped(file, 0, MappedFile.WHOLE, true);
  }

  public Region map(Path file, long offset, long length, boolean writable) {
    if (offset < 0 || length <= 0) {
      throw new IllegalArgumentException(
          "A region needs at least one byte from offset 0 or later, not %d at offset %d of %s"
              .formatted(length, offset, file));
    }
    return addMapped(file, offset, length, writable);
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

  private Region addMapped(Path file, long offset, long length, boolean writable) {
    try {
      Allocation mapped = MappedFile.map(file, offset, length, writable);
      return add(mapped.memory(), null, mapped);
    } catch (IOException e) {
      throw new RdmaException(
          Reason.INVALID_ARGUMENT,
          "Cannot map %s to %s: %s".formatted(file, writable ? "read and write" : "read", e),
          e);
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

package io.rrdma.verbs.shm;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.engine.Allocation;
import io.rrdma.verbs.engine.EngineOptions;
import io.rrdma.verbs.report.ErrorLog;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import org.jspecify.annotations.Nullable;

/** An allocation in a file, which peers map in order to read it. Any thread may call. */
final class SharedMemory implements Allocation {
  /** Left free, so that an allocation does not take the room that connections need. */
  private static final long RESERVE = 16L << 20;

  private static final ConcurrentSkipListMap<Long, SharedMemory> BY_ADDRESS =
      new ConcurrentSkipListMap<>();
  private static final ErrorLog ERRORS = new ErrorLog(SharedMemory.class);

  final Workspace workspace;
  final int number;
  private final Allocation mapping;

  private SharedMemory(Workspace workspace, int number, Allocation mapping) {
    this.workspace = workspace;
    this.number = number;
    this.mapping = mapping;
  }

  static @Nullable SharedMemory allocate(long bytes, EngineOptions options) {
    if (bytes <= 0) {
      throw new IllegalArgumentException("An allocation needs a positive size, not " + bytes);
    }
    Workspace workspace = null;
    try {
      workspace = Workspace.acquire(options);
      Path root = workspace.directory.root();
      if (root.toFile().getUsableSpace() - RESERVE < bytes) {
        throw new IOException(root + " has no room for " + bytes + " bytes");
      }
      int number = workspace.nextNumber();
      Allocation mapping =
          workspace
              .directory
              .create(workspace.directory.memory(workspace.id, number), bytes)
              .expose();
      SharedMemory made = new SharedMemory(workspace, number, mapping);
      BY_ADDRESS.put(mapping.memory().address(), made);
      return made;
    } catch (IOException | RdmaException e) {
      if (workspace != null) {
        workspace.release();
      }
      ERRORS.report(
          "Memory is private, so its owner must serve shm reads", String.valueOf(e.getMessage()));
      return null;
    }
  }

  /** The allocation that {@code part} is a slice of. */
  static @Nullable SharedMemory containing(MemorySegment part) {
    Map.Entry<Long, SharedMemory> below = BY_ADDRESS.floorEntry(part.address());
    return below != null
            && part.address() + part.byteSize()
                <= below.getKey() + below.getValue().memory().byteSize()
        ? below.getValue()
        : null;
  }

  @Override
  public MemorySegment memory() {
    return mapping.memory();
  }

  @Override
  public synchronized void close() {
    // First, since the address can belong to other memory as soon as it is freed.
    boolean open = BY_ADDRESS.remove(mapping.memory().address(), this);
    mapping.close();
    if (open) {
      Directory.remove(workspace.directory.memory(workspace.id, number));
      workspace.release();
    }
  }
}

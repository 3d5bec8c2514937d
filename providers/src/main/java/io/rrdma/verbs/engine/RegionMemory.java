package io.rrdma.verbs.engine;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.driver.RawMemory;
import io.rrdma.verbs.ffi.AddressRange;
import io.rrdma.verbs.report.ErrorLog;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import org.jspecify.annotations.Nullable;

/**
 * Memory that the application sees, and so may wrap in a buffer that checks no lifetime. Closing
 * ends its segment and frees its pages, but its addresses stay mapped. Any thread may call.
 */
@SuppressWarnings({"restricted", "MustBeClosedChecker"}) // close() closes the arena.
public final class RegionMemory implements Allocation {
  private static final String UNGUARDED = "A buffer over a closed region can crash this JVM";
  private static final ErrorLog ERRORS = new ErrorLog(RegionMemory.class);

  /** Null in a JVM that does not let us keep addresses, where the JDK's own memory must do. */
  private static final @Nullable MappedSegments SEGMENTS = probe();

  private final MemorySegment memory;
  private final Arena arena;
  private final @Nullable AddressRange range;

  private RegionMemory(MemorySegment memory, Arena arena, @Nullable AddressRange range) {
    this.memory = memory;
    this.arena = arena;
    this.range = range;
  }

  /** Whether closed memory really keeps its addresses in this JVM. */
  public static boolean isGuarded() {
    return SEGMENTS != null;
  }

  /** Allocates private zeros that start on a page. */
  public static Allocation allocate(long bytes) throws IOException {
    Arena arena = Arena.ofShared();
    if (SEGMENTS == null) {
      return new RegionMemory(arena.allocate(bytes, Pages.SIZE), arena, null);
    }
    AddressRange range = AddressRange.ofZeros(bytes);
    return new RegionMemory(
        MemorySegment.ofAddress(range.address()).reinterpret(bytes, arena, null), arena, range);
  }

  /** Maps a part of a file that starts on a page. */
  static Allocation map(FileChannel file, FileChannel.MapMode mode, long offset, long bytes)
      throws IOException {
    // Closing a shared arena would stop every thread for a moment.
    try (Arena brief = Arena.ofConfined()) {
      Allocation moved = guard(file.map(mode, offset, bytes, brief));
      if (moved != null) {
        return moved;
      }
    }
    Arena arena = Arena.ofShared();
    return new RegionMemory(file.map(mode, offset, bytes, arena), arena, null);
  }

  /** Takes over a file that is mapped from its start to read and write, and its shared arena. */
  public static Allocation adopt(MemorySegment mapped, Arena owner) {
    Allocation moved = guard(mapped);
    if (moved == null) {
      return new RegionMemory(mapped, owner, null);
    }
    owner.close();
    return moved;
  }

  @Override
  public MemorySegment memory() {
    return memory;
  }

  @Override
  public synchronized void close() {
    if (arena.scope().isAlive()) {
      arena.close();
      if (range != null) {
        range.giveBack(arena.scope()); // Every slice and ByteBuffer holds the scope.
      }
    }
  }

  /** Maps the same pages at addresses that we keep, or returns null if this JVM cannot. */
  private static @Nullable Allocation guard(MemorySegment mapped) {
    if (SEGMENTS == null) {
      return null;
    }
    try {
      AddressRange range = AddressRange.sharing(mapped);
      Arena arena = Arena.ofShared();
      return new RegionMemory(SEGMENTS.moved(mapped, range.address(), arena), arena, range);
    } catch (IOException e) {
      ERRORS.report(UNGUARDED, "a file cannot be mapped a second time: " + e.getMessage());
      return null;
    }
  }

  private static @Nullable MappedSegments probe() {
    try {
      RawMemory.requireFlag();
      var _ = MemorySegment.NULL.reinterpret(0);
      return new MappedSegments();
    } catch (IllegalCallerException e) {
      Module module = RegionMemory.class.getModule();
      String name = module.isNamed() ? module.getName() : "ALL-UNNAMED";
      ERRORS.report(UNGUARDED, "start Java with --enable-native-access=" + name);
    } catch (RdmaException | ReflectiveOperationException e) {
      ERRORS.report(UNGUARDED, e.toString());
    }
    return null;
  }
}

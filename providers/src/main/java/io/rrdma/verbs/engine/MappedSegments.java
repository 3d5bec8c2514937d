package io.rrdma.verbs.engine;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.agrona.UnsafeApi;

/**
 * Makes a mapped segment at an address of our choice. The JDK has no call for that: {@code
 * FileChannel.map} picks the address and unmaps it, and a segment from {@code reinterpret} refuses
 * {@code force()}. So this sets two fields of a fresh slice of the JDK's own segment.
 */
final class MappedSegments {
  private final long addressOffset = offset("NativeMemorySegmentImpl", "min");
  private final long scopeOffset = offset("AbstractMemorySegmentImpl", "scope");

  /** Fails on a JDK whose segments have other fields. */
  MappedSegments() throws ReflectiveOperationException {}

  /** A segment like {@code mapped} that starts at the address, and lives as long as the arena. */
  MemorySegment moved(MemorySegment mapped, long address, Arena arena) {
    MemorySegment copy = mapped.asSlice(0);
    UnsafeApi.putLongVolatile(copy, addressOffset, address);
    UnsafeApi.putReferenceVolatile(copy, scopeOffset, arena.scope());
    return copy;
  }

  private static long offset(String owner, String field) throws ReflectiveOperationException {
    return UnsafeApi.objectFieldOffset(
        Class.forName("jdk.internal.foreign." + owner).getDeclaredField(field));
  }
}

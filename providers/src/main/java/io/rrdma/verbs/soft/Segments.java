package io.rrdma.verbs.soft;

import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A scatter-gather list. Check it before each copy, since a region may be closed at any time. */
final class Segments {
  private final NumberTable<SoftRegion> regions;
  private final long[] addresses;
  private final int[] lengths;
  private final int[] keys;
  private int count;
  private long total;

  Segments(NumberTable<SoftRegion> regions, int capacity) {
    this.regions = regions;
    addresses = new long[capacity];
    lengths = new int[capacity];
    keys = new int[capacity];
  }

  void clear() {
    count = 0;
    total = 0;
  }

  void add(long address, int length, int key) {
    if (length > 0) {
      addresses[count] = address;
      lengths[count] = length;
      keys[count++] = key;
      total += length;
    }
  }

  long total() {
    return total;
  }

  int firstKey() {
    return count == 0 ? 0 : keys[0];
  }

  long firstAddress() {
    return count == 0 ? 0 : addresses[0];
  }

  /** The region of a list that has one segment. */
  @Nullable SoftRegion only() {
    return count == 1 ? regions.get(keys[0]) : null;
  }

  boolean allowed(DomainScope scope, int rights) {
    for (int i = 0; i < count; i++) {
      SoftRegion region = regions.get(keys[i]);
      if (region == null || region.refusal(scope, addresses[i], lengths[i], rights) != null) {
        return false;
      }
    }
    return true;
  }

  void gather(long from, MemorySegment target, long targetOffset, long bytes) {
    copy(from, target, targetOffset, bytes, false);
  }

  void scatter(long to, MemorySegment source, long sourceOffset, long bytes) {
    copy(to, source, sourceOffset, bytes, true);
  }

  private void copy(long skip, MemorySegment other, long at, long bytes, boolean inward) {
    for (int i = 0; bytes > 0; i++) {
      if (skip >= lengths[i]) {
        skip -= lengths[i];
        continue;
      }
      SoftRegion region = Objects.requireNonNull(regions.get(keys[i]));
      long offset = addresses[i] - region.address + skip;
      long part = Math.min(bytes, lengths[i] - skip);
      if (inward) {
        MemorySegment.copy(other, at, region.memory, offset, part);
      } else {
        MemorySegment.copy(region.memory, offset, other, at, part);
      }
      skip = 0;
      at += part;
      bytes -= part;
    }
  }
}

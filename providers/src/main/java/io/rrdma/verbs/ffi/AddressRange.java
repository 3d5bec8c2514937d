package io.rrdma.verbs.ffi;

import static io.rrdma.verbs.ffi.Abi.constant;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Addresses that stay mapped for the life of the process, so that a stale pointer into them cannot
 * fault. Each change of their pages is one system call, and so has no moment with none. Sizes are
 * powers of two, and a range that is given back serves a later taker. Any thread may call.
 */
public record AddressRange(long address, long size) {
  private static final int READ = constant("PROT_READ", 1);
  private static final int READ_WRITE = constant("PROT_READ | PROT_WRITE", 3);
  private static final int ANONYMOUS = constant("MAP_PRIVATE | MAP_ANONYMOUS", 0x22);
  private static final int FIXED = constant("MAP_FIXED", 0x10);
  private static final int NORESERVE = constant("MAP_NORESERVE", 0x4000);
  private static final int POPULATE = constant("MAP_POPULATE", 0x8000);
  private static final int MOVE_TO = constant("MREMAP_MAYMOVE | MREMAP_FIXED", 3);
  private static final long FAILED = -1;

  /** The largest page of the systems that we run on. */
  private static final long MIN_BYTES = 64 << 10;

  /** The latest ranges of a size rest in any case, for pointers that the collector cannot see. */
  private static final int MIN_RESTING = 16;

  private static final int MAX_RESTING = 4096;
  private static final long MAX_RESTING_BYTES = 64L << 30;
  private static final Map<Long, List<Resting>> RESTING = new HashMap<>();

  private record Resting(AddressRange range, WeakReference<?> user) {}

  /** Takes a range that starts with so many bytes of private zeros. */
  public static AddressRange ofZeros(long bytes) throws IOException {
    return ofZeros(bytes, POPULATE);
  }

  /**
   * Likewise, but a page takes memory only once it is written. With the flags of the blank pages
   * around them, Linux joins such ranges into one mapping, of which a process may have only 65530.
   */
  public static AddressRange ofUntouchedZeros(long bytes) throws IOException {
    return ofZeros(bytes, NORESERVE);
  }

  private static AddressRange ofZeros(long bytes, int flags) throws IOException {
    // Ask anywhere first: a range that was made for a size which is refused would stay for ever.
    long trial = checked(mmap(0, bytes, READ_WRITE, 0));
    Library.C.call("munmap", trial, bytes);
    AddressRange range = take(bytes);
    return range.filledBy(mmap(range.address, bytes, READ_WRITE, FIXED | flags));
  }

  /** Takes a range that starts with the pages of a shared mapping, which may then be unmapped. */
  public static AddressRange sharing(MemorySegment mapping) throws IOException {
    long bytes = mapping.byteSize();
    AddressRange range = take(bytes);
    // An old size of 0 maps the same pages a second time.
    return range.filledBy(
        Library.C.call("mremap", mapping.address(), 0, bytes, MOVE_TO, range.address));
  }

  /**
   * Gives up the pages at once, and leaves zeros that take no memory. The range rests for as long
   * as {@code user} is reachable, unless too many do. Call it once.
   */
  public void giveBack(@Nullable Object user) {
    blank(address, size, FIXED);
    synchronized (RESTING) {
      resting(size).add(new Resting(this, new WeakReference<>(user)));
    }
  }

  private static AddressRange take(long bytes) throws IOException {
    long size = Long.highestOneBit(Math.max(bytes, MIN_BYTES) - 1) << 1;
    synchronized (RESTING) {
      List<Resting> resting = resting(size);
      for (int i = 0; i < resting.size() - MIN_RESTING; i++) {
        if (resting.get(i).user.refersTo(null)) {
          return resting.remove(i).range;
        }
      }
      if (resting.size() > Math.min(MAX_RESTING, MAX_RESTING_BYTES / size)) {
        return resting.removeFirst().range;
      }
    }
    return new AddressRange(reserve(size), size);
  }

  /** A range that can hold a huge page starts on one. */
  private static long reserve(long size) throws IOException {
    long slack = size < PageAdvice.HUGE_BYTES ? 0 : PageAdvice.HUGE_BYTES;
    long first = checked(blank(0, size + slack, 0));
    if (slack == 0) {
      return first;
    }
    long start = (first + slack) & -slack;
    Library.C.call("munmap", first, start - first);
    if (start < first + slack) {
      Library.C.call("munmap", start + size, first + slack - start);
    }
    return start;
  }

  private static List<Resting> resting(long size) {
    return RESTING.computeIfAbsent(size, _ -> new ArrayList<>());
  }

  private AddressRange filledBy(Result call) throws IOException {
    if (call.value() == FAILED) {
      giveBack(null);
    }
    checked(call);
    return this;
  }

  private static Result blank(long address, long size, int flags) {
    Result writable = mmap(address, size, READ_WRITE, flags | NORESERVE);
    // A kernel that never overcommits charges for writable pages, even with NORESERVE.
    return writable.value() == FAILED ? mmap(address, size, READ, flags | NORESERVE) : writable;
  }

  private static Result mmap(long address, long size, int protection, int flags) {
    return Library.C.call("mmap", address, size, protection, flags | ANONYMOUS, -1, 0);
  }

  private static long checked(Result call) throws IOException {
    if (call.value() == FAILED) {
      throw new IOException(Errno.describe(call.errno()));
    }
    return call.value();
  }
}

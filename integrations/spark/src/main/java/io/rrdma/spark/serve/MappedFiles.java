package io.rrdma.spark.serve;

import io.rrdma.spark.wire.Figure;
import io.rrdma.spark.wire.ShuffleCommons;
import io.rrdma.spark.wire.ShuffleWire;
import io.rrdma.transport.Region;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.report.ErrorLog;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The windows of shuffle files that are mapped. One budget limits them, and also the bytes that are
 * lent from them, which an adapter pins. Nobody waits for it: a piece that finds no room is sent as
 * a message. Any thread may call, and no system call is made under the lock, which loops take.
 */
final class MappedFiles {
  /** Windows start this far apart, and overlap by a piece, so that each piece lies within one. */
  static final long STRIDE = 32 << 20;

  /** Far below the 65,530 mappings that Linux allows a process by default. */
  private static final int MAX_WINDOWS = 8192;

  private static final ErrorLog ERRORS = new ErrorLog(MappedFiles.class);

  private record Place(int shuffleId, FileVersion file, long start) {
    long length() {
      return Math.min(file.size() - start, STRIDE + ShuffleWire.MAX_GRANT_BYTES);
    }
  }

  private static final class Window {
    final Place place;
    final Region region;
    int leases;
    boolean usedSinceSweep;

    Window(Place place, Region region) {
      this.place = place;
      this.region = region;
    }
  }

  /** A range of a window, which stays mapped until {@link #release}. */
  final class Lease {
    final Region region;
    final long offset;
    final int length;
    private final Window window;

    private Lease(Window window, long position, int length) {
      this.window = window;
      this.length = length;
      region = window.region;
      offset = position - window.place.start;
    }

    void release() {
      if (takeBack(window, length)) {
        commons.workers().execute(() -> unmap(window));
      }
    }
  }

  private final ShuffleCommons commons;
  private final long budget;
  private final Map<Place, Window> windows = new HashMap<>();

  /** Those without a lease, the longest unused first. */
  private final Set<Window> unused = new LinkedHashSet<>();

  private int mapped;
  private long mappedBytes;
  private long lentBytes;

  MappedFiles(ShuffleCommons commons, long budget) {
    this.commons = commons;
    this.budget = budget;
  }

  /** Returns null if there is no room, or the file cannot be mapped. It may block. */
  @Nullable Lease lease(int shuffleId, FileVersion file, long position, int length) {
    Place place = new Place(shuffleId, file, position - position % STRIDE);
    List<Window> evicted = new ArrayList<>();
    boolean reserved;
    synchronized (this) {
      if (length > budget - lentBytes || place.length() > budget) {
        return null;
      }
      Window known = windows.get(place);
      if (known != null) {
        lentBytes += length;
        return lend(known, position, length);
      }
      reserved = makeRoom(place.length(), evicted);
      if (reserved) {
        count(1, place.length());
        lentBytes += length;
      }
    }
    evicted.forEach(window -> close(window.region));
    return reserved ? map(place, position, length) : null;
  }

  /** Unmaps a shuffle's windows, each as soon as it has no lease. */
  void drop(int shuffleId) {
    forget(window -> window.place.shuffleId == shuffleId);
  }

  /** Unmaps the windows that nobody has used since the last sweep. */
  void sweep() {
    forget(
        window -> {
          boolean idle = window.leases == 0 && !window.usedSinceSweep;
          window.usedSinceSweep = false;
          return idle;
        });
  }

  private @Nullable Lease map(Place place, long position, int length) {
    Window window;
    try {
      Region region =
          commons.transport().mapReadOnly(place.file.path(), place.start, place.length());
      window = new Window(place, region);
    } catch (RdmaException e) {
      ERRORS.reportBriefly("A shuffle file cannot be mapped, and so is read", e);
      synchronized (this) {
        count(-1, -place.length());
        lentBytes -= length;
      }
      return null;
    }
    synchronized (this) {
      windows.putIfAbsent(place, window); // If another thread was faster, this one serves once.
      return lend(window, position, length);
    }
  }

  private Lease lend(Window window, long position, int length) {
    window.leases++;
    unused.remove(window);
    return new Lease(window, position, length);
  }

  /** Returns whether the window is to be unmapped. */
  @SuppressWarnings("ReferenceEquality")
  private synchronized boolean takeBack(Window window, int length) {
    lentBytes -= length;
    window.usedSinceSweep = true;
    if (--window.leases > 0) {
      return false;
    }
    boolean kept = windows.get(window.place) == window;
    if (kept) {
      unused.add(window);
    }
    return !kept;
  }

  private boolean makeRoom(long bytes, List<Window> evicted) {
    Iterator<Window> oldest = unused.iterator();
    while (bytes > budget - mappedBytes || mapped == MAX_WINDOWS) {
      if (!oldest.hasNext()) {
        return false;
      }
      Window window = oldest.next();
      oldest.remove();
      windows.remove(window.place);
      count(-1, -window.place.length());
      evicted.add(window);
    }
    return true;
  }

  private void forget(Predicate<Window> which) {
    List<Window> free = new ArrayList<>();
    synchronized (this) {
      for (Window window : windows.values().stream().filter(which).toList()) {
        windows.remove(window.place);
        if (unused.remove(window)) {
          free.add(window);
        }
      }
    }
    free.forEach(this::unmap);
  }

  private void unmap(Window window) {
    close(window.region);
    synchronized (this) {
      count(-1, -window.place.length());
    }
  }

  private static void close(Region region) {
    try {
      region.close();
    } catch (RdmaException e) {
      ERRORS.reportBriefly("A shuffle file stays mapped, since a device has not let go of it", e);
    }
  }

  private void count(int windowCount, long bytes) {
    mapped += windowCount;
    mappedBytes += bytes;
    commons.figures().add(Figure.MAPPINGS, windowCount);
    commons.figures().add(Figure.MAPPED_BYTES, bytes);
  }
}

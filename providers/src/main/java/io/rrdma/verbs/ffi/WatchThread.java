package io.rrdma.verbs.ffi;

import java.lang.foreign.Arena;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The one thread that blocks on the libraries' descriptors that no driver has taken. It lives while
 * there is such a {@link Watch}.
 */
final class WatchThread {
  private static final Struct POLL = Abi.struct("pollfd", 8);
  private static final Field DESCRIPTOR = POLL.field("fd", 0, 4);
  private static final Field WANTED = POLL.field("events", 4, 2);
  private static final Field READY = POLL.field("revents", 6, 2);
  private static final int POLLIN = Abi.constant("POLLIN", 1);
  private static final int EFD_CLOEXEC = Abi.constant("EFD_CLOEXEC", 524288);

  private static final Object LOCK = new Object();
  private static final List<Watch> WATCHES = new ArrayList<>();
  private static @Nullable WatchThread running;

  /** Tells the thread that the list has changed. */
  private final int doorbell;

  private WatchThread() {
    Result result = Library.C.call("eventfd", 0, EFD_CLOEXEC | Watch.O_NONBLOCK);
    doorbell = result.intValue();
    if (doorbell < 0) {
      throw Errno.failure("start the event thread", result.errno());
    }
  }

  static void add(Watch watch) {
    synchronized (LOCK) {
      if (running == null) {
        WatchThread thread = new WatchThread();
        Thread.ofPlatform().name("rrdma-events").daemon().start(thread::run);
        running = thread;
      }
      WATCHES.add(watch);
      running.ring();
    }
  }

  static void remove(Watch watch) {
    synchronized (LOCK) {
      if (WATCHES.remove(watch) && running != null) {
        running.ring();
      }
    }
  }

  private void ring() {
    Library.C.call("eventfd_write", doorbell, 1).check("wake the event thread");
  }

  private void run() {
    while (true) {
      List<Watch> watches;
      synchronized (LOCK) {
        if (WATCHES.isEmpty()) {
          running = null;
          Library.C.call("close", doorbell);
          return;
        }
        watches = List.copyOf(WATCHES);
      }
      serveUntilChanged(watches);
    }
  }

  private void serveUntilChanged(List<Watch> watches) {
    int count = watches.size();
    try (Arena arena = Arena.ofConfined()) {
      long entries = arena.allocate((count + 1L) * POLL.bytes(), Long.BYTES).address();
      for (int i = 0; i <= count; i++) {
        DESCRIPTOR.set(entry(entries, i), i < count ? watches.get(i).descriptor : doorbell);
        WANTED.set(entry(entries, i), POLLIN);
      }
      while (READY.get(entry(entries, count)) == 0) {
        if (Library.C.call("poll", entries, count + 1L, -1).intValue() > 0) {
          for (int i = 0; i < count; i++) {
            if (READY.get(entry(entries, i)) != 0) {
              watches.get(i).serve();
            }
          }
        }
      }
      Library.C.call("eventfd_read", doorbell, entries);
    }
  }

  private static long entry(long entries, int index) {
    return entries + (long) index * POLL.bytes();
  }
}

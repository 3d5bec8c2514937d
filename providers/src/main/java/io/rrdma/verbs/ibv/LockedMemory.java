package io.rrdma.verbs.ibv;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.engine.Pages;
import io.rrdma.verbs.ffi.Abi;
import io.rrdma.verbs.ffi.Errno;
import io.rrdma.verbs.ffi.Field;
import io.rrdma.verbs.ffi.Library;
import io.rrdma.verbs.ffi.Struct;
import java.lang.foreign.Arena;

/** Explains a refusal by the limit on locked memory, which regions and queues count against. */
final class LockedMemory {
  private static final Struct LIMIT = Abi.struct("rlimit", 16);
  private static final Field CURRENT = LIMIT.field("rlim_cur", 0, 8);
  private static final int RLIMIT_MEMLOCK = Abi.constant("RLIMIT_MEMLOCK", 8);

  private LockedMemory() {}

  /** Like {@link Errno#failure}, for a call that pins memory. {@code action} says how much. */
  static RdmaException failure(String action, int errno) {
    long limit = limit();
    // The kernel answers EPERM when nothing at all may be locked.
    if (limit < 0 || !(errno == Errno.ENOMEM || (errno == Errno.EPERM && limit == 0))) {
      return Errno.failure(action, errno);
    }
    return new RdmaException(
        Reason.LIMIT_REACHED,
        ("Cannot %s: this process may lock %d KiB of memory in all, and each registration and each queue takes whole pages of %d KiB. Raise `ulimit -l` (systemd:"
                + " LimitMEMLOCK, Docker: --ulimit memlock), or register less")
            .formatted(action, limit / 1024, Pages.SIZE / 1024));
  }

  /** In bytes, and negative if there is none. */
  static long limit() {
    try (Arena arena = Arena.ofConfined()) {
      long raw = LIMIT.allocate(arena);
      Library.C.call("getrlimit", RLIMIT_MEMLOCK, raw).check("read the limit on locked memory");
      return CURRENT.get(raw);
    }
  }
}

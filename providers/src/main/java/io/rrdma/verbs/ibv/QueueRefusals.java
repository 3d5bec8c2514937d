package io.rrdma.verbs.ibv;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.ffi.Errno;

/** Says why a queue could not be made. Providers agree on no error number for "too large". */
final class QueueRefusals {
  private QueueRefusals() {}

  /** Unless the cause is plainly another, it is one that asking for less may cure. */
  static RdmaException of(String action, int errno) {
    RdmaException failure = LockedMemory.failure(action, errno);
    boolean explained =
        switch (failure.reason()) {
          case INVALID_ARGUMENT, LIMIT_REACHED, UNSUPPORTED, ENVIRONMENT -> true;
          default -> errno == Errno.EIO || errno == Errno.ENODEV;
        };
    return explained
        ? failure
        : new RdmaException(
            Reason.INVALID_ARGUMENT,
            "Cannot %s: %s. Ask for less, or see the kernel's log"
                .formatted(action, Errno.describe(errno)));
  }
}

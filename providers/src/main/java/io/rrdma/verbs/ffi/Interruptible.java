package io.rrdma.verbs.ffi;

import java.lang.foreign.Arena;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;

/**
 * One call that may wait in the kernel for minutes, and that only a signal can end. It uses the
 * signal with which the JDK ends its own blocking I/O, whose handler does nothing. Where that
 * handler is not found, no signal is sent and the call takes its time.
 */
public final class Interruptible {
  private static final Struct ACTION = Abi.struct("sigaction", 152);
  private static final Field HANDLER = ACTION.field("sa_handler", 0, 8);
  private static final Field FLAGS = ACTION.field("sa_flags", 136, 4);
  private static final int SA_RESTART = Abi.constant("SA_RESTART", 0x10000000);
  private static final int SIGNAL = Abi.constant("SIGRTMAX - 2", 62);

  private boolean interrupted;
  private int thread;

  /** Makes the call on this platform thread. Once interrupted, it fails with {@code EINTR}. */
  public Result call(Supplier<Result> call) {
    synchronized (this) {
      if (interrupted) {
        return new Result(-1, Errno.EINTR);
      }
      thread = canSignal() ? Library.C.call("gettid").intValue() : 0;
    }
    try {
      return call.get();
    } finally {
      synchronized (this) {
        thread = 0;
      }
    }
  }

  /** Ends or prevents the call. Any thread may call. */
  public void interrupt() {
    // A signal that comes just before the system call is lost, so it is repeated.
    while (signal()) {
      LockSupport.parkNanos(200_000);
    }
  }

  private synchronized boolean signal() {
    interrupted = true;
    return thread != 0
        && Library.C.call("tgkill", Library.C.call("getpid").intValue(), thread, SIGNAL).error()
            == 0;
  }

  private static boolean canSignal() {
    try (Arena arena = Arena.ofConfined()) {
      Class.forName("sun.nio.ch.NativeThread"); // Its initializer installs the handler.
      long action = ACTION.allocate(arena);
      return Library.C.has("tgkill")
          && Library.C.call("sigaction", SIGNAL, 0, action).error() == 0
          && HANDLER.get(action) > 1 // Neither SIG_DFL, which kills, nor SIG_IGN.
          && (FLAGS.getInt(action) & SA_RESTART) == 0;
    } catch (ClassNotFoundException e) {
      return false;
    }
  }
}

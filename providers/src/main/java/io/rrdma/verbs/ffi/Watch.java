package io.rrdma.verbs.ffi;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.driver.Driver;
import io.rrdma.verbs.report.ErrorLog;
import org.jspecify.annotations.Nullable;

/** Reads a library's descriptor whenever it is ready, on the {@link WatchThread} or a driver's. */
public final class Watch implements AutoCloseable {
  /** Takes one event from a descriptor, which does not block. */
  public interface Reader {
    /**
     * Copies and acknowledges the event. This must run no application code.
     *
     * @return what delivers the copy, or null if there is nothing to deliver
     * @throws RdmaException if the descriptor is dead, which ends the watch
     */
    @Nullable Runnable read();
  }

  private static final ErrorLog ERRORS = new ErrorLog(Watch.class);
  private static final int F_SETFL = Abi.constant("F_SETFL", 4);
  static final int O_NONBLOCK = Abi.constant("O_NONBLOCK", 2048);

  final int descriptor;
  private final Reader reader;
  private @Nullable SelectedDescriptor selected;
  private boolean closed;

  /** Makes the descriptor non-blocking. Nothing is read until {@link #start}. */
  public Watch(int descriptor, Reader reader) {
    this.descriptor = descriptor;
    this.reader = reader;
    Library.C.call("fcntl", descriptor, F_SETFL, O_NONBLOCK).check("set up an event descriptor");
  }

  public synchronized void start() {
    if (!closed) {
      WatchThread.add(this);
    }
  }

  /**
   * Leaves the watch to a driver's selector for good. If that will not take it, nothing changes.
   */
  public synchronized void moveTo(Driver driver) {
    if (!closed && selected == null) {
      selected = SelectedDescriptor.register(descriptor, driver, this::serve);
      if (selected != null) {
        WatchThread.remove(this);
      }
    }
  }

  /** Once this returns the reader is not running, and will not run. A delivery still may. */
  @Override
  public synchronized void close() {
    closed = true;
    WatchThread.remove(this);
    if (selected != null) {
      selected.close();
    }
  }

  /** Whether a reader's call returned an event. It throws if none can ever come. */
  public static boolean gotEvent(Result result) {
    int error = result.error();
    if (error != 0 && error != Errno.EAGAIN && error != Errno.EINTR) {
      throw Errno.failure("read a device's events", error);
    }
    return error == 0;
  }

  void serve() {
    try {
      Runnable delivery = read();
      if (delivery != null) {
        delivery.run();
      }
    } catch (RuntimeException | Error e) {
      ERRORS.report("Handling an event of an RDMA device failed", e);
    }
  }

  private synchronized @Nullable Runnable read() {
    try {
      return closed ? null : reader.read();
    } catch (RdmaException e) {
      close();
      throw e;
    }
  }
}

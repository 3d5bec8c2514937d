package io.rrdma.verbs.ffi;

import io.rrdma.verbs.driver.Driver;
import io.rrdma.verbs.report.ErrorLog;
import java.io.FileDescriptor;
import java.io.IOException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.util.concurrent.atomic.AtomicBoolean;
import jdk.nio.Channels;
import org.agrona.UnsafeApi;
import org.jspecify.annotations.Nullable;

/**
 * A library's descriptor on a driver's selector. The selector knows it by number until its next
 * use, so it gets a duplicate, whose number stays taken when the library closes its own.
 */
final class SelectedDescriptor {
  private static final ErrorLog ERRORS = new ErrorLog(SelectedDescriptor.class);
  private static final int F_DUPFD_CLOEXEC = Abi.constant("F_DUPFD_CLOEXEC", 1030);

  private final SelectableChannel channel;
  private final Driver driver;

  private SelectedDescriptor(SelectableChannel channel, Driver driver) {
    this.channel = channel;
    this.driver = driver;
  }

  /** Returns null if there is no descriptor to spare, or this runtime cannot select on one. */
  static @Nullable SelectedDescriptor register(int descriptor, Driver driver, Runnable onReady) {
    try {
      return new Duplicate(descriptor).register(driver, onReady);
    } catch (IOException | NoSuchFieldException | RuntimeException | LinkageError e) {
      ERRORS.report(
          "A device wakes its loop by way of another thread, which is slower", e.toString());
      return null;
    }
  }

  void close() {
    try {
      channel.close();
    } catch (IOException e) {
      ERRORS.report("Closing a device's descriptor failed", e);
    }
    driver.wakeup(); // So that its selector lets go.
  }

  private static final class Duplicate implements Channels.SelectableChannelCloser {
    private final int number;
    private final AtomicBoolean released = new AtomicBoolean();

    Duplicate(int descriptor) {
      Result result = Library.C.call("fcntl", descriptor, F_DUPFD_CLOEXEC, 0);
      number = result.intValue();
      if (number < 0) {
        throw Errno.failure("duplicate a descriptor", result.error());
      }
    }

    SelectedDescriptor register(Driver driver, Runnable onReady)
        throws IOException, NoSuchFieldException {
      try {
        // The JDK selects on any FileDescriptor, but has no way to make one from a number.
        FileDescriptor file = new FileDescriptor();
        UnsafeApi.putInt(
            file, UnsafeApi.objectFieldOffset(FileDescriptor.class.getDeclaredField("fd")), number);
        SelectableChannel channel = Channels.readWriteSelectableChannel(file, this);
        driver.register(channel.configureBlocking(false), SelectionKey.OP_READ, onReady);
        return new SelectedDescriptor(channel, driver);
      } catch (IOException | NoSuchFieldException | RuntimeException e) {
        release();
        throw e;
      }
    }

    @Override
    public void implCloseChannel(SelectableChannel channel) {
      if (!channel.isRegistered()) {
        release();
      }
    }

    @Override
    public void implReleaseChannel(SelectableChannel channel) {
      release();
    }

    private void release() {
      if (!released.getAndSet(true)) {
        Library.C.call("close", number);
      }
    }
  }
}

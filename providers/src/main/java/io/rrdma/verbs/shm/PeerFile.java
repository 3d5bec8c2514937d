package io.rrdma.verbs.shm;

import io.rrdma.verbs.driver.Uninterrupted;
import io.rrdma.verbs.engine.NamedFile;
import io.rrdma.verbs.soft.DeviceScheduler;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.concurrent.TimeUnit;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/**
 * The file of another port's {@link FileNotes} that was read last. Reading it costs less than
 * mapping pages that are copied only once, and cannot fault if the file shrinks.
 */
final class PeerFile {
  /** An open file keeps its room on the disk, even if its owner has deleted it. */
  private static final long OPEN_NS = TimeUnit.MILLISECONDS.toNanos(100);

  private final DeviceScheduler scheduler;
  private final Directory directory;
  private final PortAddress owner;
  private @Nullable FileChannel channel;
  private int note;
  private boolean tried;

  PeerFile(DeviceScheduler scheduler, Directory directory, PortAddress owner) {
    this.scheduler = scheduler;
    this.directory = directory;
    this.owner = owner;
  }

  /** Turns to the file of a note, and tells whether this process can read it. */
  boolean open(int number) {
    if (!tried || note != number) {
      if (!tried) {
        scheduler.later(OPEN_NS, this::close);
      }
      close();
      tried = true;
      note = number;
      try {
        NamedFile file = FileNotes.read(directory.note(owner, number));
        // Asked first too, since opening what is there instead, such as a pipe, could block.
        channel = file.isInPlace() ? FileChannel.open(file.path()) : null;
        if (!file.isInPlace()) {
          giveUp();
        }
      } catch (IOException e) {
        // The owner serves the read.
      }
    }
    return channel != null;
  }

  /** Fills the sink from the open file, and tells whether that worked. */
  boolean read(long offset, MemorySegment sink) {
    FileChannel file = channel;
    if (file == null) {
      return false;
    }
    ByteBuffer buffer = sink.asByteBuffer();
    try {
      while (buffer.hasRemaining()) {
        if (Uninterrupted.call(() -> file.read(buffer, offset + buffer.position())) <= 0) {
          return false;
        }
      }
      return true;
    } catch (IOException e) {
      giveUp();
      return false;
    }
  }

  void close() {
    tried = false;
    giveUp();
  }

  private void giveUp() {
    CloseHelper.quietClose(channel);
    channel = null;
  }
}

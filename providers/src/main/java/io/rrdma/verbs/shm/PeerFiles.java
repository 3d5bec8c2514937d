package io.rrdma.verbs.shm;

import io.rrdma.verbs.driver.Uninterrupted;
import io.rrdma.verbs.engine.NamedFile;
import io.rrdma.verbs.soft.DeviceScheduler;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.LinkedHashMap;
import java.util.SequencedMap;
import java.util.concurrent.TimeUnit;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/**
 * The files of another port's {@link FileNotes} that were read lately. Reading costs less than
 * mapping pages that are copied only once, and cannot fault if a file shrinks.
 */
final class PeerFiles {
  /** An open file keeps its room on the disk, even if its owner has deleted it. */
  private static final long OPEN_NS = TimeUnit.SECONDS.toNanos(1);

  private static final int MAX_OPEN = 32;

  private final DeviceScheduler scheduler;
  private final Directory directory;
  private final PortAddress owner;

  /** By note, the oldest first. Null stands for a file that this process cannot read. */
  private final SequencedMap<Integer, @Nullable FileChannel> files = new LinkedHashMap<>();

  PeerFiles(DeviceScheduler scheduler, Directory directory, PortAddress owner) {
    this.scheduler = scheduler;
    this.directory = directory;
    this.owner = owner;
  }

  /** A short read, such as the last part of a long one, opens no file but uses an open one. */
  boolean serves(int note, int length) {
    return (length >= FileNotes.MIN_READ_BYTES ? get(note) : files.get(note)) != null;
  }

  /** The file of a note, or null if its owner has to serve the read. */
  @Nullable FileChannel get(int note) {
    if (!files.containsKey(note)) {
      if (files.isEmpty()) {
        scheduler.later(OPEN_NS, this::close);
      } else if (files.size() == MAX_OPEN) {
        CloseHelper.quietClose(files.pollFirstEntry().getValue());
      }
      files.put(note, open(note));
    }
    return files.get(note);
  }

  /** Fills the sink, and tells whether that worked. */
  static boolean read(FileChannel file, long offset, MemorySegment sink) {
    ByteBuffer buffer = sink.asByteBuffer();
    try {
      while (buffer.hasRemaining()) {
        if (Uninterrupted.call(() -> file.read(buffer, offset + buffer.position())) <= 0) {
          return false;
        }
      }
      return true;
    } catch (IOException e) {
      return false;
    }
  }

  void close() {
    files.values().forEach(CloseHelper::quietClose);
    files.clear();
  }

  private @Nullable FileChannel open(int note) {
    if (!FileNotes.areUsedIn(directory)) {
      return null;
    }
    try {
      NamedFile file = FileNotes.read(directory.note(owner, note));
      // Asked first too, since opening what is there instead, such as a pipe, could block.
      FileChannel channel = file.isInPlace() ? FileChannel.open(file.path()) : null;
      if (channel != null && file.isInPlace()) {
        return channel;
      }
      CloseHelper.quietClose(channel);
      return null;
    } catch (IOException e) {
      return null;
    }
  }
}

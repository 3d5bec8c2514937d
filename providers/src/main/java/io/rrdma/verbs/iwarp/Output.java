package io.rrdma.verbs.iwarp;

import io.rrdma.verbs.iwarp.wire.FpduWriter;
import io.rrdma.verbs.iwarp.wire.Staging;
import io.rrdma.verbs.iwarp.wire.Views;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.GatheringByteChannel;
import org.jspecify.annotations.Nullable;

/**
 * Gathers one stream's FPDUs in the shared buffer, and keeps what its socket has no room for. Long
 * payloads stay where they are, as {@link Gaps} in those bytes.
 */
final class Output {
  /** The buffer that a connector's streams take turns to write into. */
  static final class Shared {
    private final FpduWriter writer;
    private final Views views = new Views(Gaps.VIEWS);
    private @Nullable Output owner;

    Shared(int bytes) {
      writer = new FpduWriter(new Staging(bytes));
    }
  }

  final Leftover backlog = new Leftover();

  /** May be added to while the backlog is empty. */
  final Gaps gaps = new Gaps();

  private final Shared shared;
  private final GatheringByteChannel channel;
  private boolean broken;

  Output(Shared shared, GatheringByteChannel channel) {
    this.shared = shared;
    this.channel = channel;
  }

  /** The shared writer, with no other stream's bytes in it. Flush before leaving the device. */
  @SuppressWarnings("ReferenceEquality")
  FpduWriter writer() {
    Output previous = shared.owner;
    if (previous != this) {
      if (previous != null) {
        previous.flush();
      }
      shared.owner = this;
    }
    return shared.writer;
  }

  /** A buffer over lasting memory, which is valid until the next call of any stream's output. */
  ByteBuffer view(long address, int length) {
    return shared.views.point(0, address, length);
  }

  /** Writes what was gathered, in one system call. */
  @SuppressWarnings("ReferenceEquality")
  void flush() {
    FpduWriter writer = shared.writer;
    if (shared.owner == this && writer.size() > 0) {
      int size = writer.size();
      writer.clear();
      int written = backlog.isEmpty() ? writeStaged(size) : 0;
      if (written < size) {
        backlog.append(writer.staging().window(written, size));
      }
    }
  }

  void writeBacklog() {
    if (!backlog.isEmpty()) {
      backlog.skip(writeStaged(stageBacklog()));
    }
  }

  /** Copies the payloads that are still to be written, so that their memory can be used again. */
  void fillGaps() {
    flush();
    if (!gaps.isEmpty()) {
      int size = stageBacklog();
      int count = gaps.interleave(shared.views, shared.writer.staging().address(), size);
      int bytes = remaining(count);
      backlog.skip(size);
      backlog.prepend(shared.views.array(), count, bytes);
      gaps.onWritten(bytes);
    }
  }

  /** Copies the backlog's start, which has all of its gaps, to where it has an address. */
  private int stageBacklog() {
    flush();
    Staging staging = writer().staging();
    int size = Math.min(backlog.size(), staging.capacity());
    ByteBuffer bytes = backlog.bytes();
    staging.window(0, size).put(0, bytes, bytes.position(), size);
    return size;
  }

  /**
   * Writes the start of the shared buffer, and returns how much of it has gone. After a failure the
   * bytes are dropped: reading finds the end, and the peer's last words.
   */
  private int writeStaged(int size) {
    Staging staging = shared.writer.staging();
    int count = gaps.isEmpty() ? 0 : gaps.interleave(shared.views, staging.address(), size);
    try {
      if (!broken) {
        return count == 0
            ? channel.write(staging.window(0, size))
            : gaps.onWritten((int) channel.write(shared.views.array(), 0, count));
      }
    } catch (IOException _) {
      broken = true;
    }
    return count == 0 ? size : gaps.onWritten(remaining(count));
  }

  private int remaining(int views) {
    int bytes = 0;
    for (int i = 0; i < views; i++) {
      bytes += shared.views.array()[i].remaining();
    }
    return bytes;
  }
}

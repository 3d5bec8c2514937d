package io.rrdma.verbs.iwarp;

import io.rrdma.verbs.iwarp.wire.FpduWriter;
import io.rrdma.verbs.iwarp.wire.Staging;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;
import org.jspecify.annotations.Nullable;

/** Gathers one stream's FPDUs in the shared buffer, and keeps what its socket has no room for. */
final class Output {
  /** The buffer that a connector's streams take turns to write into. */
  static final class Shared {
    private final FpduWriter writer;
    private @Nullable Output owner;

    Shared(int bytes) {
      writer = new FpduWriter(new Staging(bytes));
    }
  }

  final Leftover backlog = new Leftover();

  private final Shared shared;
  private final WritableByteChannel channel;
  private boolean broken;

  Output(Shared shared, WritableByteChannel channel) {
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

  /** Writes what was gathered, in one system call. */
  @SuppressWarnings("ReferenceEquality")
  void flush() {
    FpduWriter writer = shared.writer;
    if (shared.owner == this && writer.size() > 0) {
      ByteBuffer gathered = writer.staging().window(0, writer.size());
      writer.clear();
      if (backlog.isEmpty()) {
        write(gathered);
      }
      if (gathered.hasRemaining()) {
        backlog.append(gathered);
      }
    }
  }

  void writeBacklog() {
    if (!backlog.isEmpty()) {
      write(backlog.bytes());
    }
  }

  /** After a failure the bytes are dropped: reading finds the end, and the peer's last words. */
  private void write(ByteBuffer bytes) {
    try {
      if (!broken) {
        channel.write(bytes);
        return;
      }
    } catch (IOException _) {
      broken = true;
    }
    bytes.position(bytes.limit());
  }
}

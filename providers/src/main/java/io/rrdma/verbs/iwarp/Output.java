package io.rrdma.verbs.iwarp;

import io.rrdma.verbs.iwarp.wire.FpduWriter;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;

/** Gathers one stream's FPDUs in the shared buffer, and keeps what its socket has no room for. */
final class Output {
  final Leftover backlog = new Leftover();

  private final Host host;
  private final WritableByteChannel channel;
  private boolean broken;

  Output(Host host, WritableByteChannel channel) {
    this.host = host;
    this.channel = channel;
  }

  /** The shared writer, with no other stream's bytes in it. Flush before leaving the device. */
  @SuppressWarnings("ReferenceEquality")
  FpduWriter writer() {
    Output previous = host.outboundOwner;
    if (previous != this) {
      if (previous != null) {
        previous.flush();
      }
      host.outboundOwner = this;
    }
    return host.outbound;
  }

  /** Writes what was gathered, in one system call. */
  @SuppressWarnings("ReferenceEquality")
  void flush() {
    FpduWriter writer = host.outbound;
    if (host.outboundOwner == this && writer.size() > 0) {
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

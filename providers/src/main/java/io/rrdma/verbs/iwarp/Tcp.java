package io.rrdma.verbs.iwarp;

import io.rrdma.verbs.driver.Driver;
import io.rrdma.verbs.iwarp.wire.MpaFrame;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;

/** A socket on a driver's selector. It passes from the handshake to the stream to the lingerer. */
final class Tcp {
  final SocketChannel channel;
  final InetSocketAddress remote;

  private final SelectionKey key;
  private int watched;
  private @Nullable ByteBuffer handshake;

  Tcp(Driver driver, SocketChannel channel, InetSocketAddress remote) {
    this.channel = channel;
    this.remote = remote;
    try {
      key = driver.register(channel, 0, () -> {});
    } catch (ClosedChannelException e) {
      throw new UncheckedIOException(e);
    }
  }

  InetSocketAddress local() {
    return (InetSocketAddress) channel.socket().getLocalSocketAddress();
  }

  void watch(int operations, Runnable onReady) {
    key.attach(onReady);
    watch(operations);
  }

  /** Takes effect when the driver next asks its selector. */
  void watch(int operations) {
    if (watched != operations) {
      watched = operations;
      key.interestOps(operations);
    }
  }

  boolean hasRoom() {
    return key.isWritable();
  }

  /** Reads on towards an MPA frame, and never past its end. Returns null until it is whole. */
  @Nullable MpaFrame read(MpaFrame.Kind kind) throws IOException {
    ByteBuffer bytes = handshake == null ? ByteBuffer.allocate(MpaFrame.MAX_BYTES) : handshake;
    handshake = bytes;
    while (true) {
      int count = channel.read(bytes.limit(MpaFrame.size(bytes)));
      if (count < 0) {
        throw new EOFException("it closed the connection");
      }
      MpaFrame frame = MpaFrame.decode(kind, bytes.duplicate().flip());
      if (frame != null) {
        handshake = null;
        return frame;
      } else if (count == 0) {
        return null;
      }
    }
  }

  /** Whether part of an MPA frame has come. */
  boolean hasSpoken() {
    return handshake != null && handshake.position() > 0;
  }

  /** Writes a connection's first bytes, for which a socket always has room. */
  void write(MpaFrame.Kind kind, MpaFrame frame) throws IOException {
    ByteBuffer bytes = frame.encode(kind);
    channel.write(bytes);
    if (bytes.hasRemaining()) {
      throw new IOException("the socket has no room for the handshake");
    }
  }

  /** Leaves this driver's selector, so that the channel can go to another's. */
  void leave() {
    key.cancel();
  }

  void close() {
    Sockets.close(channel);
  }

  @Override
  public String toString() {
    return Sockets.name(remote);
  }
}

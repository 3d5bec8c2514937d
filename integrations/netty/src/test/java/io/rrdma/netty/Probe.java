package io.rrdma.netty;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.rrdma.testing.Await;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Records what a channel's pipeline sees, and checks that its bytes are those of {@link #bytes}.
 */
final class Probe extends ChannelInboundHandlerAdapter {
  final AtomicLong received = new AtomicLong();
  final List<String> events = new CopyOnWriteArrayList<>();
  final List<Throwable> errors = new CopyOnWriteArrayList<>();
  volatile RdmaSocketChannel channel;
  volatile Thread reader;

  /** A range of an endless sequence in which a lost, repeated or moved piece shows. */
  static ByteBuf bytes(long from, int length) {
    byte[] bytes = new byte[length];
    for (int i = 0; i < length; i++) {
      bytes[i] = byteAt(from + i);
    }
    return ByteBufAllocator.DEFAULT.directBuffer(length).writeBytes(bytes);
  }

  static byte byteAt(long position) {
    return (byte) ((position * 0x9E3779B97F4A7C15L) >>> 56);
  }

  void awaitBytes(long count) {
    Await.until(count + " bytes", () -> received.get() >= count);
  }

  void await(String event) {
    Await.until(event, () -> events.stream().anyMatch(seen -> seen.startsWith(event)));
  }

  @Override
  public void handlerAdded(ChannelHandlerContext context) {
    channel = (RdmaSocketChannel) context.channel();
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    ByteBuf buffer = (ByteBuf) message;
    byte[] bytes = new byte[buffer.readableBytes()];
    buffer.readBytes(bytes).release();
    reader = Thread.currentThread();
    long start = received.get();
    for (int i = 0; i < bytes.length; i++) {
      if (bytes[i] != byteAt(start + i)) {
        events.add("wrong byte at " + (start + i));
        break;
      }
    }
    received.addAndGet(bytes.length);
  }

  @Override
  public void userEventTriggered(ChannelHandlerContext context, Object event) {
    if (event instanceof ChannelInputShutdownEvent) {
      events.add("end after " + received);
    }
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    errors.add(cause);
    events.add(cause + " after " + received);
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) {
    events.add("inactive after " + received);
  }
}

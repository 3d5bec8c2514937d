package io.rrdma.spark.wire;

import io.netty.buffer.ByteBuf;
import io.rrdma.transport.Connection;
import io.rrdma.transport.OfferResult;
import java.util.ArrayDeque;
import java.util.Queue;
import org.agrona.concurrent.UnsafeBuffer;

/** A connection's messages that wait for room, in order. It belongs to the loop. */
public final class Postbox {
  private final Connection connection;
  private final Queue<ByteBuf> waiting = new ArrayDeque<>();

  public Postbox(Connection connection) {
    this.connection = connection;
  }

  /** Sends the message now or later, and then releases it. */
  public void post(ByteBuf message) {
    waiting.add(message);
    if (waiting.size() == 1) {
      drain();
    }
  }

  public void drain() {
    while (!waiting.isEmpty()) {
      ByteBuf message = waiting.element();
      int length = message.readableBytes();
      UnsafeBuffer bytes = new UnsafeBuffer(message.nioBuffer().slice());
      OfferResult result = connection.lend(0, bytes, 0, length, message::release);
      if (result == OfferResult.BACK_PRESSURED) {
        return;
      }
      waiting.remove();
      if (result == OfferResult.CLOSED) {
        message.release();
      }
    }
  }

  public boolean isEmpty() {
    return waiting.isEmpty();
  }

  public void discard() {
    waiting.forEach(ByteBuf::release);
    waiting.clear();
  }
}

package io.rrdma.transport;

import org.agrona.DirectBuffer;

/** An end that sends each message back. */
final class Mirror extends Probe {
  @Override
  public void onMessage(Connection c, int stream, DirectBuffer buffer, int offset, int length) {
    byte[] bytes = new byte[length];
    buffer.getBytes(offset, bytes);
    enqueue(c, stream, bytes);
  }
}

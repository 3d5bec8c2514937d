package io.rrdma.transport;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Await;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLong;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** An end that sends numbered messages flat out once it is started, and checks its peer's. */
class Gush extends Probe {
  static final int STREAM = 77;

  final AtomicLong received = new AtomicLong();

  private final byte[] pattern;
  private final UnsafeBuffer outgoing;
  private final UnsafeBuffer incoming;
  private long sent;
  private boolean flowing;

  /** Both ends must have the same length. */
  Gush(int length) {
    pattern = bytes(length);
    outgoing = new UnsafeBuffer(pattern.clone());
    incoming = new UnsafeBuffer(new byte[length]);
  }

  void start() {
    call(
        c -> {
          flowing = true;
          onWritable(c);
          return null;
        });
  }

  /** Stops, and waits until the peer has found all in order. */
  void drainTo(Gush peer) {
    long count =
        call(
            _ -> {
              flowing = false;
              return sent;
            });
    peer.awaitReceived(count);
    assertEquals(count, peer.received.get());
  }

  void awaitReceived(long count) {
    Await.until(count + " have come", () -> received.get() >= count || closed.isDone());
    assertNull(closed.getNow(null));
  }

  @Override
  public void onWritable(Connection connection) {
    super.onWritable(connection);
    for (int length = pattern.length; flowing; sent++) {
      outgoing.putLong(0, sent);
      outgoing.putLong(length - Long.BYTES, sent);
      if (connection.offer(STREAM, outgoing, 0, length) != OfferResult.ACCEPTED) {
        return;
      }
    }
  }

  @Override
  public void onMessage(Connection c, int stream, DirectBuffer buffer, int offset, int length) {
    if (stream != STREAM) {
      super.onMessage(c, stream, buffer, offset, length);
      return;
    }
    assertEquals(pattern.length, length);
    buffer.getBytes(offset, incoming.byteArray());
    int end = length - Long.BYTES;
    assertEquals(received.get(), incoming.getLong(0));
    assertEquals(received.get(), incoming.getLong(end));
    assertTrue(Arrays.equals(pattern, Long.BYTES, end, incoming.byteArray(), Long.BYTES, end));
    received.incrementAndGet();
  }
}

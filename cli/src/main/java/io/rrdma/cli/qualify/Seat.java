package io.rrdma.cli.qualify;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rrdma.transport.Connection;
import io.rrdma.transport.Grant;
import io.rrdma.transport.OfferResult;
import io.rrdma.transport.Region;
import io.rrdma.verbs.RdmaException;
import java.util.ArrayDeque;
import java.util.Queue;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** One connection at the listener, with its memory, and what it still has to send. */
final class Seat {
  private static final int MOST_BYTES = 2 << 20;

  private record Waiting(int stream, UnsafeBuffer bytes) {}

  final Connection connection;

  /** Whether it belongs to the run. Until then it may only greet. */
  boolean admitted;

  /** Whether an order of its own is not yet answered. */
  boolean asking;

  long sunk;
  @Nullable Grant grant;
  private final Queue<Waiting> backlog = new ArrayDeque<>();
  private @Nullable Region region;
  private boolean ended;
  private @Nullable RdmaException cause;

  Seat(Connection connection) {
    this.connection = connection;
  }

  /** What finds no room is copied, and holds the peer back. */
  void send(int stream, DirectBuffer buffer, int offset, int length) {
    if (!backlog.isEmpty()
        || connection.offer(stream, buffer, offset, length) == OfferResult.BACK_PRESSURED) {
      backlog.add(new Waiting(stream, new UnsafeBuffer(Filling.copy(buffer, offset, length))));
      connection.pauseReading();
    }
  }

  void onWritable() {
    if (backlog.isEmpty()) {
      return;
    }
    for (Waiting next; (next = backlog.peek()) != null; backlog.remove()) {
      if (connection.offer(next.stream, next.bytes, 0, next.bytes.capacity())
          == OfferResult.BACK_PRESSURED) {
        return;
      }
    }
    connection.resumeReading();
  }

  void answer(Object body) {
    reply(Order.ANSWER, Order.encode(body));
  }

  void refuse(String why) {
    reply(Order.REFUSAL, why.getBytes(UTF_8));
  }

  /** The answer follows when the device has done it. So it does for {@link #revoke}. */
  void grant(Station station, Order.Plot plot) {
    Station.require(grant == null, "A connection gets one grant at a time");
    if (region == null) {
      Station.require(plot.bytes() > 0 && plot.bytes() <= MOST_BYTES, "That size is not offered");
      region = station.allocate(plot.bytes());
      Filling.put(region, plot.seed());
    }
    var _ = region.grant(connection, 0, region.memory().byteSize(), plot.access(), 0);
  }

  void revoke() {
    Station.require(grant != null && grant.revoke(0), "There is no grant to revoke");
    grant = null;
  }

  boolean holds(long seed) {
    return region != null && Filling.mismatch(region, seed) < 0;
  }

  void onClosed(@Nullable RdmaException why) {
    ended = true;
    cause = why;
    backlog.clear();
  }

  boolean hasEnded() {
    return ended;
  }

  /** Why it ended, for people. */
  String ending() {
    return cause == null ? "it closed the connection" : String.valueOf(cause.getMessage());
  }

  /** Once the connection has ended this frees its memory, and throws if a device still has it. */
  Order.Fate fate() {
    if (ended && region != null) {
      region.close();
      region = null;
    }
    return new Order.Fate(sunk, ended, cause == null ? null : cause.reason().name());
  }

  private void reply(int stream, byte[] bytes) {
    asking = false;
    send(stream, new UnsafeBuffer(bytes), 0, bytes.length);
  }
}

package io.rrdma.basics.log;

import static io.rrdma.transport.OfferResult.ACCEPTED;
import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.rrdma.transport.Connection;
import io.rrdma.transport.ConnectionHandler;
import io.rrdma.transport.Region;
import io.rrdma.transport.RemoteRegion;
import io.rrdma.transport.Threading;
import io.rrdma.transport.Transport;
import io.rrdma.verbs.RdmaException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.LongConsumer;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Sends a follower the part of a log that it lacks. Arguments: an address and the log. An instance
 * serves one connection, so nothing that was under way on an earlier one is remembered.
 */
public final class LogLeader implements ConnectionHandler {
  private static final Duration TICK = Duration.ofMillis(100);
  private static final int MAX_ATTEMPTS = 100;

  private final Region log;
  private final long size;
  private final UnsafeBuffer message = new UnsafeBuffer(new byte[Long.BYTES]);
  private @Nullable RemoteRegion ring;
  private @Nullable RdmaException failure;
  private boolean closed;

  // Positions in the log: stored <= announced <= written.
  private long stored = -1;
  private long announced;
  private long written;

  private LogLeader(Region log) {
    this.log = log;
    size = log.memory().byteSize();
  }

  public static void main(String[] args) throws InterruptedException {
    if (args.length != 2) {
      System.err.println("Usage: LogLeader ADDRESS FILE");
      System.exit(2);
    }
    int connections = replicate(args[0], Path.of(args[1]), _ -> {});
    System.out.println("the follower has the whole log (connections: " + connections + ")");
  }

  /** Returns how many connections reached the follower. {@code progress} hears what it has. */
  static int replicate(String address, Path path, LongConsumer progress)
      throws InterruptedException {
    try (Transport transport = Transport.builder().threading(Threading.CALLER).build()) {
      Region log = transport.map(path);
      int connections = 0;
      for (int attempt = 1; ; attempt++) {
        LogLeader leader = new LogLeader(log);
        Connection connection = transport.connect(address, leader);
        while (!leader.closed && leader.stored < leader.size) {
          leader.send(connection);
          transport.poll(TICK);
          progress.accept(Math.max(0, leader.stored));
        }
        connections += leader.ring == null ? 0 : 1;
        if (leader.stored == leader.size) {
          return connections;
        } else if (attempt == MAX_ATTEMPTS) {
          throw new IllegalStateException("Gave up on " + address, leader.failure);
        }
        Thread.sleep(TICK);
      }
    }
  }

  @Override
  public void onMessage(
      Connection connection, int stream, DirectBuffer buffer, int offset, int length) {
    long position = buffer.getLong(offset, LITTLE_ENDIAN);
    if (position < 0 || position > size) {
      throw new IllegalStateException("The follower has another log, of " + position + " bytes");
    }
    stored = position;
    if (ring == null) {
      ring = RemoteRegion.decode(buffer, offset + Long.BYTES);
      written = announced = stored; // Only the follower knows how far the last connection got.
    }
  }

  @Override
  public void onClosed(Connection connection, @Nullable RdmaException cause) {
    closed = true;
    failure = cause;
  }

  /** What is back-pressured now is tried again after the next poll. */
  private void send(Connection connection) {
    if (ring == null) {
      return;
    }
    long end = Math.min(size, stored + ring.length()); // Beyond it lie bytes not yet stored.
    while (written < end) {
      long at = written % ring.length();
      long length = Math.min(end - written, ring.length() - at);
      if (connection.write(ring, at, log, written, length, 0) != ACCEPTED) {
        break;
      }
      written += length;
    }
    // The message arrives after the data of the writes, so it need not wait for their tokens.
    message.putLong(0, written, LITTLE_ENDIAN);
    if (announced < written && connection.offer(0, message, 0, Long.BYTES) == ACCEPTED) {
      announced = written;
    }
  }
}

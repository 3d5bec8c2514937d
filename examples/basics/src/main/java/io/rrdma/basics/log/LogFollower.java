package io.rrdma.basics.log;

import static io.rrdma.transport.OfferResult.ACCEPTED;
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import io.rrdma.transport.Access;
import io.rrdma.transport.Connection;
import io.rrdma.transport.ConnectionHandler;
import io.rrdma.transport.Grant;
import io.rrdma.transport.Region;
import io.rrdma.transport.RemoteRegion;
import io.rrdma.transport.Threading;
import io.rrdma.transport.Transport;
import io.rrdma.verbs.RdmaException;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.time.Duration;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** Appends to a file what a leader writes into its ring. Arguments: an address and the file. */
public final class LogFollower implements ConnectionHandler {
  static final int RING_BYTES = 256 << 10;
  private static final Duration TICK = Duration.ofMillis(100);

  private final FileChannel log;
  private final Region ring;
  private final UnsafeBuffer status = new UnsafeBuffer(new byte[Long.BYTES + RemoteRegion.BYTES]);
  private @Nullable Connection leader;
  private boolean granted;

  // Positions in the log: told <= stored <= written.
  private long told;
  private long stored;
  private long written;

  private LogFollower(FileChannel log, Region ring) throws IOException {
    this.log = log;
    this.ring = ring;
    log.force(false); // An earlier run may have died between a write and its force.
    stored = written = log.size();
  }

  public static void main(String[] args) throws IOException {
    if (args.length != 2) {
      System.err.println("Usage: LogFollower ADDRESS FILE");
      System.exit(2);
    }
    try (FileChannel log = FileChannel.open(Path.of(args[1]), CREATE, APPEND);
        Transport transport = Transport.builder().threading(Threading.CALLER).build()) {
      LogFollower follower = new LogFollower(log, transport.allocate(RING_BYTES));
      System.out.println("listening on " + transport.listen(args[0], follower).address());
      while (true) {
        transport.poll(TICK);
        follower.store(); // Between polls, since a handler must not block.
      }
    }
  }

  @Override
  public void onConnected(Connection connection) {
    if (leader != null) {
      // The last leader may write to the ring until its onClosed. The new one will try again.
      var busy = new RdmaException(RdmaException.Reason.IN_USE, "Two leaders have connected");
      leader.abort(busy);
      connection.abort(busy);
    } else {
      leader = connection;
      ring.grant(connection, 0, RING_BYTES, Access.WRITE, 0);
    }
  }

  @Override
  public void onGranted(Connection connection, long token, Grant grant) {
    grant.remote().encode(status, Long.BYTES);
    granted = true;
    told = -1;
  }

  @Override
  public void onFailure(Connection connection, long token, RdmaException cause) {
    connection.abort(cause);
  }

  @Override
  public void onMessage(
      Connection connection, int stream, DirectBuffer buffer, int offset, int length) {
    long position = buffer.getLong(offset, LITTLE_ENDIAN);
    if (position < written || position > stored + RING_BYTES) {
      throw new IllegalStateException("Position " + position + " is not in the ring");
    }
    written = position;
  }

  @Override
  public void onClosed(Connection connection, @Nullable RdmaException cause) {
    if (connection.equals(leader)) {
      leader = null;
      granted = false;
    }
  }

  private void store() throws IOException {
    if (stored < written) {
      while (stored < written) {
        long at = stored % RING_BYTES;
        long length = Math.min(written - stored, RING_BYTES - at);
        stored += log.write(ring.memory().asSlice(at, length).asByteBuffer());
      }
      log.force(false);
    }
    if (leader != null && granted && told < stored) {
      status.putLong(0, stored, LITTLE_ENDIAN);
      if (leader.offer(0, status, 0, status.capacity()) == ACCEPTED) {
        told = stored;
      }
    }
  }
}

package io.rrdma.spark.fetch;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.rrdma.spark.fetch.ReadBuffers.Landing;
import io.rrdma.transport.Connection;
import io.rrdma.transport.OfferResult;
import io.rrdma.transport.RemoteRegion;
import io.rrdma.verbs.RdmaException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The reads of one granted piece, whose token is its slot. It belongs to the loop. */
final class PieceRead {
  final int slot;
  final BlockFetch fetch;
  final RemoteRegion remote;
  private final List<Landing> landings;
  private int posted;
  private long postedBytes;
  private int returned;
  private @Nullable RdmaException failure;

  PieceRead(int slot, BlockFetch fetch, RemoteRegion remote, List<Landing> landings) {
    this.slot = slot;
    this.fetch = fetch;
    this.remote = remote;
    this.landings = landings;
  }

  /** Returns false if some of the reads have to wait. */
  boolean post(Connection connection) {
    for (; posted < landings.size(); posted++) {
      Landing to = landings.get(posted);
      int length = to.bytes().readableBytes();
      try {
        if (connection.read(remote, postedBytes, to.region(), to.offset(), length, slot)
            != OfferResult.ACCEPTED) {
          return false;
        }
      } catch (RdmaException e) {
        onReturned(e);
      }
      postedBytes += length;
    }
    return true;
  }

  void onReturned(@Nullable RdmaException cause) {
    returned++;
    if (cause != null) {
      failure = cause;
      landings.forEach(landing -> landing.onFailed().run());
    }
  }

  /** Whether the device has finished with all of the piece's memory. */
  boolean isOver() {
    return returned == landings.size();
  }

  @Nullable RdmaException failure() {
    return failure;
  }

  /** Hands over the piece's memory. Call once. */
  ByteBuf bytes() {
    return Unpooled.wrappedBuffer(landings.stream().map(Landing::bytes).toArray(ByteBuf[]::new));
  }
}

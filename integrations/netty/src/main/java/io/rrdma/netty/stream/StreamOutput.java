package io.rrdma.netty.stream;

import io.netty.buffer.ByteBuf;
import io.rrdma.transport.Connection;
import io.rrdma.transport.OfferResult;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Sends a stream's bytes within the peer's limit, and then its end. Bytes go straight to the
 * connection. They are held only while there is none yet, or as the output ends.
 */
final class StreamOutput {
  private static final UnsafeBuffer EMPTY = new UnsafeBuffer(new byte[0]);

  private final ByteViews views;
  private final ByteChunks held;
  private @Nullable Connection connection;
  private long limit = StreamFormat.FIRST_BYTES;
  private long taken;
  private int marksWanted;
  private int marksSent;
  private boolean ending;
  private boolean dropping;
  private boolean blocked;

  StreamOutput(ByteViews views, ByteChunks held) {
    this.views = views;
    this.held = held;
  }

  void attach(Connection established) {
    connection = established;
  }

  void onLimit(long bytes) {
    limit = Math.max(limit, bytes);
  }

  /** The most that the next {@link #send} may have. */
  int room() {
    long left = limit + (ending ? StreamFormat.LAST_BYTES : 0) - taken;
    blocked = left <= 0;
    return Math.clamp(
        left, 0, connection == null ? StreamFormat.FIRST_BYTES : connection.pieceBytes());
  }

  /** Takes all that the views show, or else nothing, and clears them. */
  boolean send() {
    try {
      if (!dropping && !(held.isEmpty() && offer())) {
        if (connection != null && !ending) {
          blocked = true;
          return false;
        }
        for (int i = 0; i < views.count; i++) {
          held.append(views.parts[i], 0, views.parts[i].capacity());
        }
      }
      taken += views.bytes;
      return true;
    } finally {
      views.clear();
    }
  }

  void flush() {
    if (connection != null) {
      connection.flush();
    }
  }

  boolean isBlocked() {
    return blocked;
  }

  /** Returns whether a writer was waiting. */
  boolean unblock() {
    boolean was = blocked;
    blocked = false;
    return was;
  }

  /** From now on {@link #send} refuses nothing, and there is room for the last bytes. */
  void prepareToEnd() {
    ending = true;
  }

  boolean isEnding() {
    return ending;
  }

  /** Ends the output behind what was taken, and with {@code closing} the input as well. */
  void end(boolean closing) {
    ending = true;
    marksWanted = Math.max(marksWanted, closing ? 2 : 1);
    pump();
    flush();
  }

  boolean isUnused() {
    return taken == 0;
  }

  boolean isSpent() {
    return taken >= limit;
  }

  /** Drops what is held and what follows, since nobody will read it. */
  void drop() {
    dropping = true;
    connection = null;
    held.clear();
  }

  /** Sends what is held, as far as the connection takes it. Returns whether it took any. */
  boolean pump() {
    Connection open = connection;
    if (open == null) {
      return false;
    }
    boolean took = false;
    for (; !held.isEmpty(); took = true) {
      int sent = offerHeld(open.pieceBytes());
      if (sent == 0) {
        return took;
      }
      held.skip(sent);
    }
    while (marksSent < marksWanted
        && open.offer(StreamFormat.DATA, EMPTY, 0, 0) == OfferResult.ACCEPTED) {
      marksSent++;
      took = true;
    }
    return took;
  }

  /**
   * The views are the whole loop's, so what a failure left there would go out on another stream.
   */
  private int offerHeld(int mostBytes) {
    try {
      ByteBuf first = held.first();
      views.add(first, first.readerIndex(), Math.min(first.readableBytes(), mostBytes));
      return offer() ? views.bytes : 0;
    } finally {
      views.clear();
    }
  }

  private boolean offer() {
    if (connection == null) {
      return false;
    }
    OfferResult result =
        views.count == 1
            ? connection.offer(StreamFormat.DATA, views.parts[0], 0, views.bytes)
            : connection.offer(StreamFormat.DATA, views.parts, views.count);
    return result == OfferResult.ACCEPTED;
  }
}

package io.rrdma.spark.serve;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.rrdma.spark.serve.AnswerBatch.Grantable;
import io.rrdma.spark.wire.Figure;
import io.rrdma.spark.wire.Postbox;
import io.rrdma.spark.wire.ShuffleCommons;
import io.rrdma.spark.wire.ShuffleWire;
import io.rrdma.transport.Access;
import io.rrdma.transport.Connection;
import io.rrdma.transport.Grant;
import io.rrdma.transport.RemoteRegion;
import io.rrdma.verbs.RdmaException;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * The pieces that one peer may read. Each has a grant of its own: a piece is read once, so a wider
 * grant would only make an adapter pin more. It belongs to the connection's loop.
 */
final class PieceGrants {
  private record Told(Grant grant, long token) {}

  private final ShuffleCommons commons;
  private final Connection connection;
  private final Postbox postbox;
  private final Consumer<PieceAsk> onRefused;

  /**
   * From the call that grants a piece until it is revoked. The revocation has the token inverted.
   */
  private final Map<Long, Grantable> byToken = new HashMap<>();

  private final Map<Integer, Told> bySlot = new HashMap<>();
  private long nextToken;

  PieceGrants(
      ShuffleCommons commons,
      Connection connection,
      Postbox postbox,
      Consumer<PieceAsk> onRefused) {
    this.commons = commons;
    this.connection = connection;
    this.postbox = postbox;
    this.onRefused = onRefused;
  }

  void grant(Grantable piece) {
    long token = nextToken++;
    byToken.put(token, piece);
    commons.figures().add(Figure.GRANTS, 1);
    MappedFiles.Lease lease = piece.lease();
    try {
      // This is refused only by a connection that is ending, and then close() follows.
      var _ = lease.region.grant(connection, lease.offset, lease.length, Access.READ, token);
    } catch (RdmaException e) {
      onFailure(token, e);
    }
  }

  void onGranted(long token, Grant grant) {
    Grantable piece = Objects.requireNonNull(byToken.get(token));
    bySlot.put(piece.ask().slot(), new Told(grant, token));
    byte[] remote = new byte[RemoteRegion.BYTES];
    grant.remote().encode(new UnsafeBuffer(remote), 0);
    ByteBuf out = Unpooled.buffer(64);
    piece
        .ask()
        .answer(out, ShuffleWire.GRANT, piece.blockLength(), piece.stamp(), piece.lease().length);
    postbox.post(out.writeBytes(remote));
  }

  /** The peer has finished with a slot's piece. */
  void onDone(int slot) {
    Told told = bySlot.remove(slot);
    if (told == null) {
      throw ShuffleWire.violation("that only a granted slot is given back");
    }
    var _ = told.grant.revoke(~told.token);
  }

  void onRevoked(long token) {
    end(Objects.requireNonNull(byToken.remove(~token)));
  }

  void onFailure(long token, RdmaException cause) {
    if (token < 0 || !connection.isOpen()) {
      return; // The connection ends, and the range may be the peer's until then.
    }
    Grantable piece = Objects.requireNonNull(byToken.remove(token));
    end(piece);
    commons.figures().add(Figure.GRANTS_REFUSED, 1);
    commons.pause().begin(cause);
    onRefused.accept(piece.ask().asMessage());
  }

  /** Call once the connection has ended, and with it every grant. */
  void close() {
    byToken.values().forEach(this::end);
    byToken.clear();
  }

  private void end(Grantable piece) {
    piece.lease().release();
    commons.figures().add(Figure.GRANTS, -1);
  }
}

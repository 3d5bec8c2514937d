package io.rrdma.spark.fetch;

import static io.rrdma.spark.wire.ShuffleWire.expect;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.rrdma.spark.fetch.ReadBuffers.Landing;
import io.rrdma.spark.wire.Figure;
import io.rrdma.spark.wire.Postbox;
import io.rrdma.spark.wire.RecordReader;
import io.rrdma.spark.wire.ShuffleCommons;
import io.rrdma.spark.wire.ShuffleWire;
import io.rrdma.transport.Connection;
import io.rrdma.transport.RemoteRegion;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.report.Text;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Asks an admitted connection for pieces, and takes or reads them. It belongs to the loop. */
final class PieceSlots {
  private final ShuffleCommons commons;
  private final ReadBuffers buffers;
  private final Connection connection;
  private final Postbox postbox;
  private final Deque<BlockFetch> waiting;
  private final Consumer<BlockFetch> resume;
  private final Figure engineBytes;
  private final BitSet taken = new BitSet();
  private final Map<Integer, BlockFetch> asked = new HashMap<>();
  private final Map<Integer, PieceRead> reading = new HashMap<>();
  private final Queue<PieceRead> unposted = new ArrayDeque<>();
  private ByteBuf records = Unpooled.buffer();

  /**
   * @param waiting the blocks whose next piece has yet to be asked for
   * @param resume puts a block among those again, from any thread
   */
  PieceSlots(
      ShuffleCommons commons,
      ReadBuffers buffers,
      Connection connection,
      Postbox postbox,
      Deque<BlockFetch> waiting,
      Consumer<BlockFetch> resume) {
    this.commons = commons;
    this.buffers = buffers;
    this.connection = connection;
    this.postbox = postbox;
    this.waiting = waiting;
    this.resume = resume;
    engineBytes =
        switch (connection.engine()) {
          case "shm" -> Figure.BYTES_ON_SHM;
          case "iwarp" -> Figure.BYTES_ON_IWARP;
          default -> Figure.BYTES_ON_RDMA;
        };
  }

  boolean isIdle() {
    return taken.isEmpty();
  }

  /** Starts the reads and sends the records that can go now. */
  void advance() {
    while (!unposted.isEmpty() && unposted.element().post(connection)) {
      settle(unposted.remove());
    }
    boolean mayRead = !connection.usesTls() && commons.pause().isOver() && buffers.hasRoom();
    int slot = 0;
    while (!waiting.isEmpty() && (slot = taken.nextClearBit(slot)) < ShuffleWire.SLOTS) {
      BlockFetch fetch = waiting.remove();
      taken.set(slot);
      asked.put(slot, fetch);
      records.writeByte(ShuffleWire.ASK).writeByte(slot);
      fetch.block.write(records.writeBoolean(mayRead && !fetch.needsMessage()));
      records.writeLongLE(fetch.received);
    }
    if (records.isReadable()) {
      postbox.post(records);
      records = Unpooled.buffer();
    }
  }

  /** A block stays in its slot until the whole record has proved sound, so that it is not lost. */
  void onRecord(int type, RecordReader in) {
    int slot = in.nextByte();
    BlockFetch fetch = asked.get(slot);
    if (fetch == null) {
      throw ShuffleWire.violation("an ask for each answer");
    }
    if (type == ShuffleWire.FAILED) {
      String cause = Text.printable(new String(in.nextBytes(in.nextInt()), UTF_8));
      vacate(slot);
      fetch.fail(new IllegalStateException(fetch.name + " cannot be served: " + cause));
      return;
    }
    expect(type == ShuffleWire.BYTES || type == ShuffleWire.GRANT, "a record of a known type");
    long blockLength = in.nextLong();
    boolean same = fetch.continuesWith(blockLength, in.nextLong());
    int length = in.nextInt();
    long left = blockLength - fetch.received;
    expect(
        length >= (left == 0 && type == ShuffleWire.BYTES ? 0 : 1)
            && length <= Math.min(left, ShuffleWire.MAX_GRANT_BYTES),
        "a piece within its block");
    if (!same) {
      in.skip(type == ShuffleWire.BYTES ? length : RemoteRegion.BYTES);
      vacate(slot, type);
      fetch.fail(new IOException("The file of " + fetch.name + " was replaced during the fetch"));
    } else if (type == ShuffleWire.BYTES) {
      onBytes(slot, fetch, length, in);
    } else {
      onGrant(slot, fetch, length, in.nextRegion());
    }
  }

  /** One of a slot's reads has completed, or has failed with this cause. */
  void onRead(int slot, @Nullable RdmaException cause) {
    PieceRead read = Objects.requireNonNull(reading.get(slot));
    read.onReturned(cause);
    settle(read);
  }

  /** Hands back the blocks that are under way. Call once the connection has ended. */
  void close() {
    waiting.addAll(asked.values());
    for (PieceRead read : reading.values()) {
      read.bytes().release();
      waiting.add(read.fetch);
    }
  }

  private void onBytes(int slot, BlockFetch fetch, int length, RecordReader in) {
    ByteBuf bytes;
    try {
      bytes = ShuffleWire.BUFFERS.directBuffer(length, length);
    } catch (OutOfMemoryError e) {
      in.skip(length);
      vacate(slot);
      fetch.fail(e); // Spark asks again when it has freed some.
      return;
    }
    try {
      in.copyTo(bytes.nioBuffer(0, length));
    } catch (RdmaException e) {
      bytes.release();
      throw e;
    }
    vacate(slot);
    ByteBuf piece = new HeldPiece(bytes.writerIndex(length), commons.figures(), () -> {});
    store(fetch, piece, Figure.BYTES_RECEIVED);
  }

  private void onGrant(int slot, BlockFetch fetch, int length, RemoteRegion remote) {
    expect(remote.length() == length && !fetch.needsMessage(), "a grant of what was asked for");
    List<Landing> landings = buffers.take(length);
    if (landings.isEmpty()) {
      askForMessages(slot, fetch, length);
    } else {
      PieceRead read = new PieceRead(slot, fetch, remote, landings);
      asked.remove(slot);
      reading.put(slot, read);
      unposted.add(read);
    }
  }

  private void settle(PieceRead read) {
    if (!read.isOver()) {
      return;
    }
    reading.remove(read.slot);
    RdmaException failure = read.failure();
    if (failure == null) {
      vacate(read.slot, ShuffleWire.GRANT);
      store(read.fetch, read.bytes(), Figure.BYTES_READ);
      return;
    }
    read.bytes().release();
    if (connection.isOpen()) {
      commons.pause().begin(failure);
    }
    askForMessages(read.slot, read.fetch, read.remote.length());
  }

  private void askForMessages(int slot, BlockFetch fetch, long length) {
    commons.figures().add(Figure.READS_REFUSED, 1);
    vacate(slot, ShuffleWire.GRANT);
    fetch.onRefused(length);
    waiting.addFirst(fetch);
  }

  private void store(BlockFetch fetch, ByteBuf piece, Figure way) {
    commons.figures().add(way, piece.readableBytes());
    commons.figures().add(engineBytes, piece.readableBytes());
    fetch.onPiece(piece, () -> resume.accept(fetch));
  }

  private void vacate(int slot, int answerType) {
    if (answerType == ShuffleWire.GRANT) {
      records.writeByte(ShuffleWire.DONE).writeByte(slot);
    }
    vacate(slot);
  }

  private void vacate(int slot) {
    asked.remove(slot);
    taken.clear(slot);
  }
}

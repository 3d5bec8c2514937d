package io.rrdma.basics.blocks;

import static io.rrdma.basics.blocks.BlockProtocol.ATTACH;
import static io.rrdma.basics.blocks.BlockProtocol.BLOCK_BYTES;
import static io.rrdma.basics.blocks.BlockProtocol.GET;
import static io.rrdma.basics.blocks.BlockProtocol.PUT;
import static io.rrdma.basics.blocks.BlockProtocol.SLOTS;

import io.rrdma.transport.Connection;
import io.rrdma.transport.OfferResult;
import io.rrdma.transport.Region;
import io.rrdma.transport.RemoteRegion;
import io.rrdma.verbs.RdmaException;
import org.agrona.DirectBuffer;
import org.agrona.collections.LongArrayQueue;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** Serves one client's requests. Once it is attached, it allocates nothing and copies no block. */
final class BlockSession {
  /** The token of a write, whose completion calls for nothing. */
  private static final long IGNORED = -1;

  private final Connection connection;
  private final Region file;
  private final long blocks;
  private final UnsafeBuffer answer = new UnsafeBuffer(new byte[Long.BYTES]);

  /** Answers that wait for room, each a number above the two bits of its stream. */
  private final LongArrayQueue unsent = new LongArrayQueue(-1L);

  private @Nullable RemoteRegion clientBuffer;

  BlockSession(Connection connection, Region file) {
    this.connection = connection;
    this.file = file;
    blocks = file.memory().byteSize() / BLOCK_BYTES;
  }

  void onMessage(int stream, DirectBuffer buffer, int offset, int length) {
    if (stream == ATTACH && length == RemoteRegion.BYTES && clientBuffer == null) {
      clientBuffer = RemoteRegion.decode(buffer, offset);
      answer(ATTACH, blocks);
    } else if ((stream == GET || stream == PUT) && length == Long.BYTES && clientBuffer != null) {
      serve(stream, buffer.getLong(offset), clientBuffer);
    } else {
      refuse("That is not a block request");
    }
  }

  void onCompletion(long token) {
    if (token != IGNORED) {
      answer(PUT, token);
    }
  }

  void resume() {
    while (!unsent.isEmpty() && send(unsent.peekLong())) {
      unsent.pollLong();
    }
  }

  private void serve(int stream, long request, RemoteRegion client) {
    if (request < 0 || BlockProtocol.block(request) >= blocks) {
      refuse("The file has " + blocks + " blocks");
      return;
    }
    long inFile = BlockProtocol.block(request) * BLOCK_BYTES;
    long inClient = (long) BlockProtocol.slot(request) * BLOCK_BYTES;
    OfferResult result =
        stream == GET
            ? connection.write(client, inClient, file, inFile, BLOCK_BYTES, IGNORED)
            : connection.read(client, inClient, file, inFile, BLOCK_BYTES, request);
    if (result == OfferResult.BACK_PRESSURED || unsent.size() > SLOTS) {
      refuse("A client may have only " + SLOTS + " requests open");
    } else if (stream == GET) {
      answer(GET, request); // It arrives after the data, so the write need not be awaited.
    }
  }

  private void answer(int stream, long number) {
    unsent.offerLong(number << 2 | stream);
    resume();
  }

  private boolean send(long entry) {
    answer.putLong(0, entry >>> 2);
    return connection.offer((int) entry & 3, answer, 0, Long.BYTES) != OfferResult.BACK_PRESSURED;
  }

  private void refuse(String why) {
    connection.abort(new RdmaException(RdmaException.Reason.PROTOCOL_VIOLATION, why));
  }
}

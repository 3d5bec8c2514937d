package io.rrdma.bench.peers;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.rrdma.bench.subject.Payload;
import io.rrdma.cli.console.CommandFailure;
import java.util.stream.IntStream;

/**
 * One end of an endless row of messages with no framing. The sender goes round a few direct buffers
 * that never change. The receiver checks each piece where it lies, as {@link Payload} does a whole
 * message: its two ends, one long in each line, and every byte of one message in {@value
 * Payload#FULL_CHECK}.
 */
final class UnframedMessages {
  /** An odd count, since batches that might get lost come in powers of two. */
  private static final int CYCLE = 3;

  private static final int LINE = 64;

  private final int size;
  private final ByteBuf[] messages = new ByteBuf[CYCLE];

  /** The first long of each line of each message, so that a check reads little beside the piece. */
  private final long[][] lines = new long[CYCLE][];

  private long sent;
  private long received;
  private int position;

  UnframedMessages(int size) {
    this.size = size;
    Payload payload = new Payload(size);
    for (int i = 0; i < CYCLE; i++) {
      ByteBuf message = Unpooled.directBuffer(size).writeBytes(payload.newArray(i));
      messages[i] = message;
      lines[i] =
          IntStream.range(0, linesBefore(size))
              .mapToLong(n -> message.getLongLE(n * LINE))
              .toArray();
    }
  }

  /** The sender's next message, which the channel releases. */
  ByteBuf next() {
    return messages[(int) (sent++ % CYCLE)].retainedDuplicate();
  }

  /** Checks the bytes that have come, and returns how many messages they complete. */
  int check(ByteBuf bytes) {
    long before = received;
    for (int at = bytes.readerIndex(), end = bytes.writerIndex(); at < end; ) {
      int length = Math.min(end - at, size - position);
      if (!isIntact(bytes, at, length)) {
        throw new CommandFailure("Message " + received + " was lost, cut or damaged on its way");
      }
      at += length;
      position += length;
      if (position == size) {
        position = 0;
        received++;
      }
    }
    return (int) (received - before);
  }

  private boolean isIntact(ByteBuf piece, int at, int length) {
    int place = (int) (received % CYCLE);
    ByteBuf message = messages[place];
    if (length <= LINE || received % Payload.FULL_CHECK == 0) {
      return ByteBufUtil.equals(piece, at, message, position, length);
    }
    int last = length - Long.BYTES;
    long differences = piece.getLongLE(at) ^ message.getLongLE(position);
    differences |= piece.getLongLE(at + last) ^ message.getLongLE(position + last);
    long[] expected = lines[place];
    int start = at - position;
    for (int n = Math.ceilDiv(position, LINE), end = linesBefore(position + length); n < end; n++) {
      differences |= piece.getLongLE(start + n * LINE) ^ expected[n];
    }
    return differences == 0;
  }

  /** How many lines have their first long before that offset. */
  private static int linesBefore(int end) {
    return (end + LINE - Long.BYTES) / LINE;
  }
}

package io.rrdma.reactor.codec;

import io.rrdma.reactor.settings.Limits;
import io.rrdma.transport.quota.Heap;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.report.Text;
import java.util.Objects;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * One direction of a route. It runs the codec, turns whatever that throws into an {@link
 * RdmaException}, and knows about how large the messages are. Any thread may call.
 */
public final class MessageFormat<T> {
  /** A codec's {@code encode}. */
  public interface Writer<T> {
    int write(T message, MutableDirectBuffer buffer, int offset) throws Exception;
  }

  /** A codec's {@code decode}. */
  public interface Reader<T> {
    T read(DirectBuffer buffer, int offset, int length) throws Exception;
  }

  /** For messages that their route's codec has already written. */
  public static final MessageFormat<byte[]> ENCODED =
      new MessageFormat<>(
          (message, buffer, offset) -> {
            buffer.putBytes(offset, message);
            return message.length;
          },
          (buffer, offset, length) -> {
            byte[] message = new byte[length];
            buffer.getBytes(offset, message);
            return message;
          },
          true,
          true);

  private static final int UNKNOWN = -1;

  /** Smaller differences in size are ignored, so that loops seldom write to what they share. */
  private static final int GRAIN_BYTES = 1024;

  /** The longest message that is decoded while the heap is short. */
  private static final int MOST_ON_SHORT_HEAP = 8 << 10;

  private final Writer<T> writer;
  private final Reader<T> reader;
  private final boolean trusted;
  private final boolean verbatim;
  private volatile int recentBytes = UNKNOWN;

  /**
   * Takes a codec's two methods.
   *
   * @param trusted whether the reader is known to stay within its range
   * @param verbatim whether messages are arrays that are written as they are
   */
  public MessageFormat(Writer<T> writer, Reader<T> reader, boolean trusted, boolean verbatim) {
    this.verbatim = verbatim;
    this.writer = writer;
    this.reader = reader;
    this.trusted = trusted;
  }

  /** Writes a message of at most {@code maxBytes}, and returns the offset after it. */
  public int put(T message, MutableDirectBuffer frame, int offset, int maxBytes) {
    int length;
    try {
      length = writer.write(message, frame, offset);
      if (length < 0 || length > frame.capacity() - offset) {
        throw new IllegalStateException(
            "it returned a length of " + length + " that it never wrote");
      }
    } catch (Throwable e) {
      throw failure("write", e);
    }
    if (length > maxBytes) {
      throw new RdmaException(
          Reason.MESSAGE_TOO_LARGE,
          "A message of %d bytes is over the limit of %d: split it, or raise"
                  .formatted(length, maxBytes)
              + " rrdma.transport.maxMessageBytes on both ends");
    }
    return offset + length;
  }

  /**
   * Reads a message. A user's codec is shown only that message, since the buffer also holds others.
   *
   * @param view the calling thread's buffer for that purpose
   */
  public T read(DirectBuffer buffer, int offset, int length, UnsafeBuffer view) {
    if (length > MOST_ON_SHORT_HEAP && Heap.isShort()) {
      throw Limits.noHeap(null);
    }
    try {
      T message;
      if (trusted) {
        message = reader.read(buffer, offset, length);
      } else {
        view.wrap(buffer, offset, length);
        message = reader.read(view, 0, length);
      }
      return Objects.requireNonNull(message, "the codec returned null");
    } catch (Throwable e) {
      throw failure("read", e);
    }
  }

  /** The message itself, if it is an array that is written as it is. */
  public byte @Nullable [] asBytes(T message) {
    return verbatim ? (byte[]) message : null;
  }

  /** How much room the message will most likely fit in, or 0 if its like have been small. */
  public int roomFor(T message) {
    if (verbatim) {
      return ((byte[]) message).length;
    }
    int known = recentBytes;
    return known <= 0 ? 0 : known + known / 8 + GRAIN_BYTES;
  }

  /** About how large recent messages were, or the guess if there has been none. */
  public int expectedBytes(int guess) {
    int known = recentBytes;
    return known == UNKNOWN ? guess : known;
  }

  /** The expected size rises at once, and falls by an eighth at a time. */
  public void noteSize(int bytes) {
    int before = recentBytes;
    int after = Math.max(bytes, before - before / 8) & -GRAIN_BYTES;
    if (after != before) {
      recentBytes = after;
    }
  }

  private static RdmaException failure(String verb, Throwable error) {
    if (error instanceof OutOfMemoryError full) {
      return Limits.noHeap(full);
    }
    return new RdmaException(
        Reason.CODEC_FAILED,
        "A codec could not %s a message (%s): check the message, and that both ends give the route"
                .formatted(verb, Text.printable(error.toString()))
            + " the same codecs",
        error);
  }
}

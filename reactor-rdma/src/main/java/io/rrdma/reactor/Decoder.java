package io.rrdma.reactor;

import java.util.Objects;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * Runs one session's codecs on what arrives. A user's codec is shown only its own message, since
 * the buffer also holds others. For the loop's thread.
 */
final class Decoder {
  private final UnsafeBuffer view = new UnsafeBuffer();

  <T> T decode(Codec<T> codec, DirectBuffer buffer, int offset, int length) throws Exception {
    T message;
    if (codec instanceof Codecs.Bounded) {
      message = codec.decode(buffer, offset, length);
    } else if (buffer.byteArray() == null) {
      view.wrap(buffer, offset, length);
      message = codec.decode(view, 0, length);
    } else {
      // The shared view would keep a large message's array alive.
      message = codec.decode(new UnsafeBuffer(buffer, offset, length), 0, length);
    }
    return Objects.requireNonNull(message, "the codec returned null");
  }
}

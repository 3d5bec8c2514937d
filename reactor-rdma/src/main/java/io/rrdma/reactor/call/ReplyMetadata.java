package io.rrdma.reactor.call;

import io.rrdma.reactor.frame.CallFrames;
import io.rrdma.reactor.frame.Metadata;
import java.util.LinkedHashMap;
import java.util.Map;
import org.agrona.MutableDirectBuffer;

/** All that a handler has put for its caller so far, and the frame that carries it. Immutable. */
final class ReplyMetadata implements CallFrames.Writable {
  static final ReplyMetadata NONE = new ReplyMetadata(Map.of());

  private final Map<String, String> entries;
  private final byte[] encoded;

  private ReplyMetadata(Map<String, String> entries) {
    this.entries = entries;
    encoded = Metadata.encode(entries);
  }

  /**
   * Adds or replaces entries.
   *
   * @throws IllegalArgumentException if they take too much in all
   */
  ReplyMetadata with(Map<String, String> more) {
    Map<String, String> all = new LinkedHashMap<>(entries);
    all.putAll(more);
    return new ReplyMetadata(all);
  }

  @Override
  public int put(MutableDirectBuffer buffer, int offset) {
    int at = CallFrames.putType(buffer, offset, CallFrames.METADATA);
    buffer.putBytes(at, encoded);
    return at + encoded.length;
  }
}

package io.rrdma.reactor.frame;

import static io.rrdma.reactor.frame.Frames.ORDER;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import org.agrona.DirectBuffer;
import org.agrona.ExpandableArrayBuffer;

/** A call's metadata: keys and values in turn, each as its length (2) and its UTF-8. */
public final class Metadata {
  private static final int MAX_BYTES = 16 << 10;

  private Metadata() {}

  public static byte[] encode(Map<String, String> entries) {
    if (entries.isEmpty()) {
      // The default options are made before the transport has checked for Agrona's JVM flag.
      return new byte[0];
    }
    ExpandableArrayBuffer buffer = new ExpandableArrayBuffer();
    int at = 0;
    for (Map.Entry<String, String> entry : entries.entrySet()) {
      at = put(buffer, put(buffer, at, entry.getKey()), entry.getValue());
    }
    if (at > MAX_BYTES) {
      throw new IllegalArgumentException(
          "A call's metadata takes %d bytes, but may take %d: put the rest in the message"
              .formatted(at, MAX_BYTES));
    }
    return Arrays.copyOf(buffer.byteArray(), at);
  }

  static Map<String, String> decode(DirectBuffer buffer, int offset, int length) {
    if (length > MAX_BYTES) {
      throw new Violation("metadata of " + length + " bytes");
    }
    Map<String, String> entries = new LinkedHashMap<>();
    int end = offset + length;
    for (int key = offset; key < end; ) {
      int value = after(buffer, key, end);
      int next = after(buffer, value, end);
      entries.put(text(buffer, key, value), text(buffer, value, next));
      key = next;
    }
    return Collections.unmodifiableMap(entries);
  }

  private static int put(ExpandableArrayBuffer buffer, int at, String text) {
    byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
    buffer.putChar(at, (char) bytes.length, ORDER);
    buffer.putBytes(at + Character.BYTES, bytes);
    return at + Character.BYTES + bytes.length;
  }

  private static int after(DirectBuffer buffer, int at, int end) {
    Frames.require(end - at, Character.BYTES);
    int size = Character.BYTES + buffer.getChar(at, ORDER);
    Frames.require(end - at, size);
    return at + size;
  }

  private static String text(DirectBuffer buffer, int at, int end) {
    return buffer.getStringWithoutLengthUtf8(at + Character.BYTES, end - at - Character.BYTES);
  }
}

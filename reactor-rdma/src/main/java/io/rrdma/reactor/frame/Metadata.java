package io.rrdma.reactor.frame;

import static io.rrdma.reactor.frame.CallFrames.ORDER;

import java.nio.charset.StandardCharsets;
import java.util.AbstractMap;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.agrona.DirectBuffer;
import org.agrona.ExpandableArrayBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A call's metadata: keys and values in turn, each as its length (2) and its UTF-8. An open call
 * keeps just those bytes, since strings and a map's entries would take many times as much.
 */
public final class Metadata extends AbstractMap<String, String> {
  private static final int MAX_BYTES = 16 << 10;

  private final UnsafeBuffer bytes;

  /** Checks a peer's metadata, and copies it. */
  Metadata(DirectBuffer buffer, int offset, int length) {
    if (length > MAX_BYTES) {
      throw new CallViolation("metadata of " + length + " bytes");
    }
    bytes = new UnsafeBuffer(new byte[length]);
    bytes.putBytes(0, buffer, offset, length);
    for (int key = 0; key < length; ) {
      key = after(after(key));
    }
  }

  /** Reads a METADATA frame. */
  public static Metadata read(DirectBuffer buffer, int offset, int length) {
    return new Metadata(buffer, offset + CallFrames.TYPE_BYTES, length - CallFrames.TYPE_BYTES);
  }

  public static byte[] encode(Map<String, String> entries) {
    if (entries.isEmpty()) {
      // The default options are made before the transport has checked for Agrona's JVM flag.
      return new byte[0];
    }
    ExpandableArrayBuffer buffer = new ExpandableArrayBuffer();
    int at = 0;
    for (Map.Entry<String, String> entry : entries.entrySet()) {
      at = write(buffer, write(buffer, at, entry.getKey()), entry.getValue());
    }
    if (at > MAX_BYTES) {
      throw new IllegalArgumentException(
          "A call's metadata takes %d bytes, but may take %d: put the rest in the message"
              .formatted(at, MAX_BYTES));
    }
    return Arrays.copyOf(buffer.byteArray(), at);
  }

  /** Of two entries with one key, the later counts. */
  @Override
  public @Nullable String get(@Nullable Object key) {
    byte[] wanted = key instanceof String text ? text.getBytes(StandardCharsets.UTF_8) : null;
    int found = -1;
    for (int at = 0; wanted != null && at < bytes.capacity(); at = after(after(at))) {
      int value = after(at);
      if (Arrays.equals(bytes.byteArray(), at + Character.BYTES, value, wanted, 0, wanted.length)) {
        found = value;
      }
    }
    return found < 0 ? null : text(found);
  }

  @Override
  public boolean containsKey(@Nullable Object key) {
    return get(key) != null;
  }

  @Override
  public Set<Entry<String, String>> entrySet() {
    Map<String, String> entries = new LinkedHashMap<>();
    for (int at = 0; at < bytes.capacity(); at = after(after(at))) {
      entries.put(text(at), text(after(at)));
    }
    return Collections.unmodifiableMap(entries).entrySet();
  }

  private static int write(ExpandableArrayBuffer buffer, int at, String text) {
    byte[] utf8 = text.getBytes(StandardCharsets.UTF_8);
    buffer.putChar(at, (char) utf8.length, ORDER);
    buffer.putBytes(at + Character.BYTES, utf8);
    return at + Character.BYTES + utf8.length;
  }

  private int after(int at) {
    CallFrames.require(bytes.capacity() - at, Character.BYTES);
    int size = Character.BYTES + bytes.getChar(at, ORDER);
    CallFrames.require(bytes.capacity() - at, size);
    return at + size;
  }

  private String text(int at) {
    return bytes.getStringWithoutLengthUtf8(at + Character.BYTES, bytes.getChar(at, ORDER));
  }
}

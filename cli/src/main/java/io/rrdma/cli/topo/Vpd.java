package io.rrdma.cli.topo;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.CharacterCodingException;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * An adapter's vital product data.
 *
 * @param uuid the keyword V3, which the functions of one chip share
 */
record Vpd(@Nullable String name, @Nullable String uuid, @Nullable String serial) {
  private static final int NAME = 0x82;
  private static final int READ_ONLY = 0x90;
  private static final int END = 0x78;

  /** Takes what stands before the first damage. */
  static Vpd parse(byte[] bytes) {
    ByteBuffer in = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    String name = null;
    Map<String, String> keywords = new HashMap<>();
    try {
      for (int tag = in.get() & 0xFF; (tag & ~1) != END; tag = in.get() & 0xFF) {
        ByteBuffer item = take(in, tag >= 0x80 ? in.getChar() : tag & 7);
        if (tag == NAME) {
          name = text(item).strip();
        }
        while (tag == READ_ONLY
            && item.remaining() >= 3
            && item.remaining() >= 3 + (item.get(item.position() + 2) & 0xFF)) {
          String keyword = text(take(item, 2));
          ByteBuffer value = take(item, item.get() & 0xFF);
          if (keyword.equals("V3") || keyword.equals("SN")) {
            keywords.put(keyword, text(value));
          }
        }
      }
    } catch (BufferUnderflowException | CharacterCodingException _) {
      // The rest cannot be trusted.
    }
    return new Vpd(name, keywords.get("V3"), keywords.get("SN"));
  }

  private static ByteBuffer take(ByteBuffer in, int length) {
    byte[] bytes = new byte[length];
    in.get(bytes);
    return ByteBuffer.wrap(bytes);
  }

  private static String text(ByteBuffer bytes) throws CharacterCodingException {
    return US_ASCII.newDecoder().decode(bytes).toString();
  }
}

package io.rrdma.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;

import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Pattern;

/**
 * What two ends of a released wire version say to each other. A test speaks one end's lines to the
 * product, which must answer with the other's.
 *
 * <p>The record is a resource in {@code conversations/}. A line starts with {@code >} for the end
 * that connects or {@code <} for the one that accepts, and goes on in indented lines. It holds
 * bytes in hex, and a comment after {@code #}. Bytes in square brackets are the speaker's free
 * choice: they are sent as recorded, and not expected of the product.
 */
public final class Conversation {
  /** Whose lines the test speaks. */
  public enum Side {
    CLIENT,
    SERVER
  }

  /** The layer below the one that is recorded. */
  public interface Wire {
    void say(byte[] line) throws IOException;

    /** Waits for the product's next line, of which it drops what would be in brackets. */
    byte[] hear(int expectedBytes) throws IOException;
  }

  private static final Pattern LINE_START = Pattern.compile("(?m)^(?=[<>])");

  private final List<String> lines = new ArrayList<>();

  public Conversation(String name) throws IOException {
    try (InputStream in = Conversation.class.getResourceAsStream("/conversations/" + name)) {
      assertNotNull(in, name);
      LINE_START
          .splitAsStream(new String(in.readAllBytes(), UTF_8))
          .filter(line -> !line.startsWith("#"))
          .forEach(lines::add);
    }
    assertFalse(lines.isEmpty(), name);
  }

  public void play(Side side, Wire wire) throws IOException {
    HexFormat hex = HexFormat.of();
    for (String line : lines) {
      String digits = line.substring(1).replaceAll("#.*|\\s", "");
      if (line.startsWith(side == Side.CLIENT ? ">" : "<")) {
        wire.say(hex.parseHex(digits.replaceAll("[\\[\\]]", "")));
      } else {
        String expected = digits.replaceAll("\\[.*?]", "");
        assertEquals(expected, hex.formatHex(wire.hear(expected.length() / 2)), line);
      }
    }
  }
}

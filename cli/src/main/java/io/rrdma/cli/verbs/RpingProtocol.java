package io.rrdma.cli.verbs;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.rrdma.cli.console.CommandFailure;
import io.rrdma.cli.verbs.RpingLink.Note;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.function.Consumer;

/**
 * A ping: the client names its source, and the server reads it and says so; the client names its
 * sink, and the server writes the text there and says so.
 */
final class RpingProtocol {
  static final int MIN_BYTES = 23;
  static final int MAX_BYTES = 65535;

  private static final Note GO_AHEAD = new Note(0, 0, 0);
  private static final int LETTERS = 'z' - 'A' + 1;

  private final RpingLink link;
  private final int size;
  private final MemorySegment source;
  private final MemorySegment sink;

  RpingProtocol(RpingLink link, int size) {
    this.link = link;
    this.size = size;
    source = link.data().memory().asSlice(0, size);
    sink = link.data().memory().asSlice(size, size);
  }

  /** Returns the text that came back. */
  String ping(long number, boolean validate) throws InterruptedException {
    source.copyFrom(MemorySegment.ofArray(pattern(number)));
    try {
      link.send(new Note(source.address(), link.data().remoteKey(), size));
      link.receive();
      link.send(new Note(sink.address(), link.data().remoteKey(), size));
      link.receive();
    } catch (RpingLink.Ended e) {
      throw new CommandFailure(
          "The server left during ping " + number + ": check that its -S is at least " + size, e);
    }
    if (validate && source.mismatch(sink) >= 0) {
      throw new CommandFailure(
          "Ping " + number + " came back changed, at byte " + source.mismatch(sink));
    }
    return text(sink, size);
  }

  /** Answers pings until the client disconnects between two of them. */
  void serve(Consumer<String> onPing) throws InterruptedException {
    boolean inPing = false;
    try {
      while (true) {
        Note from = link.receive();
        inPing = true;
        if (from.size() < 1 || from.size() > size) {
          throw new CommandFailure(
              "The client's pings have %s bytes, and this server takes %d: raise -S"
                  .formatted(Integer.toUnsignedString(from.size()), size));
        }
        link.read(from);
        String text = text(source, from.size());
        onPing.accept(text);
        link.send(GO_AHEAD);
        link.write(link.receive(), Math.min(text.length() + 1, from.size()));
        inPing = false; // The client may be gone before the last send is acknowledged.
        link.send(GO_AHEAD);
      }
    } catch (RpingLink.Ended e) {
      if (inPing) {
        throw new CommandFailure("The client left in the middle of a ping", e);
      }
    }
  }

  private byte[] pattern(long number) {
    byte[] label = ("rdma-ping-" + number + ": ").getBytes(ISO_8859_1);
    byte[] bytes = Arrays.copyOf(label, size);
    for (int i = label.length; i < size; i++) {
      bytes[i] = (byte) ('A' + (number + i - label.length) % LETTERS);
    }
    bytes[size - 1] = 0;
    return bytes;
  }

  private static String text(MemorySegment memory, int length) {
    String all = new String(memory.asSlice(0, length).toArray(JAVA_BYTE), ISO_8859_1);
    int end = all.indexOf(0);
    return end < 0 ? all : all.substring(0, end);
  }
}

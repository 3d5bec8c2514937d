package io.rrdma.verbs.iwarp;

import io.rrdma.verbs.MemoryRegion;
import io.rrdma.verbs.iwarp.wire.Frames;
import io.rrdma.verbs.iwarp.wire.IwarpViolation;
import io.rrdma.verbs.iwarp.wire.MpaFrame;
import io.rrdma.verbs.iwarp.wire.Transcript;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;

/**
 * Jazzer's target for everything that reads an iWARP peer's bytes, down to their placement. Any
 * input must end in a Terminate or be taken, give the same result however it is cut, leave
 * ungranted memory alone, and be answered with valid FPDUs.
 */
public final class IwarpFuzzer {
  /** In an input, the keys from here on name the rig's regions, and their addresses start at 0. */
  static final int FIRST_KEY = 2;

  private static final Rig RIG = new Rig();

  private IwarpFuzzer() {}

  /** Writes a first corpus into a directory. */
  public static void main(String[] args) throws IOException {
    for (int seed = 0; seed < 16; seed++) {
      Files.write(Path.of(args[0], "stream-" + seed), Streams.valid(seed, FIRST_KEY, 0));
    }
    MpaFrame request = new MpaFrame(MpaFrame.ENHANCED, 2, MpaFrame.PEER_TO_PEER, 1, 1, new byte[3]);
    for (MpaFrame.Kind kind : MpaFrame.Kind.values()) {
      Files.write(Path.of(args[0], kind.name()), request.encode(kind).array());
    }
  }

  public static void fuzzerTestOneInput(byte[] input) {
    for (MpaFrame.Kind kind : MpaFrame.Kind.values()) {
      handshake(kind, input);
    }
    byte[] stream = Frames.resealed(relocated(input));
    List<String> whole = RIG.play(stream);
    check(RIG.memory.isUntouchedOutsideGrants(), "A byte was placed outside the grants");
    check(
        whole.equals(RIG.play(stream, stream.length / 3, stream.length * 2 / 3)),
        "The result depends on how the stream is cut");
    Transcript.of(HexFormat.of().parseHex(whole.getLast()));
  }

  private static void handshake(MpaFrame.Kind kind, byte[] input) {
    MpaFrame frame;
    try {
      frame = MpaFrame.decode(kind, ByteBuffer.wrap(input));
    } catch (IwarpViolation _) {
      return;
    }
    if (frame != null) {
      ByteBuffer reply = Terms.reply(frame, Terms.asked(frame)).encode(MpaFrame.Kind.REPLY);
      check(MpaFrame.decode(MpaFrame.Kind.REPLY, reply) != null, "The reply is not whole");
    }
  }

  /** Keys are random and addresses virtual, so no fuzzer would find them. */
  private static byte[] relocated(byte[] input) {
    Memory memory = RIG.memory;
    List<MemoryRegion> regions =
        List.of(memory.granted, memory.readOnly, memory.receives, memory.ofAnotherDomain);
    ByteBuffer bytes = ByteBuffer.wrap(input.clone());
    for (int at = 0; at + 4 <= input.length; at += ((bytes.getChar(at) + 5) & -4) + 4) {
      int keyAt = at + (bytes.get(at + 2) < 0 ? 4 : (bytes.get(at + 3) & 15) == 1 ? 36 : 28);
      int index = keyAt + 12 <= input.length ? bytes.getInt(keyAt) - FIRST_KEY : -1;
      if (index >= 0 && index < regions.size()) {
        bytes.putInt(keyAt, regions.get(index).remoteKey());
        bytes.putLong(keyAt + 4, bytes.getLong(keyAt + 4) + regions.get(index).address());
      }
    }
    return bytes.array();
  }

  private static void check(boolean holds, String otherwise) {
    if (!holds) {
      throw new AssertionError(otherwise);
    }
  }
}

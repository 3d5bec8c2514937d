package io.rrdma.verbs.iwarp;

import io.rrdma.verbs.iwarp.wire.Frames;
import java.io.ByteArrayOutputStream;
import java.util.Random;

/** Random but valid streams for a {@link Rig}, as one of our initiators would send them. */
final class Streams {
  private final Frames frames = new Frames();
  private final ByteArrayOutputStream stream = new ByteArrayOutputStream();
  private final Random random;
  private final int key;
  private final long address;

  private Streams(long seed, int key, long address) {
    this.random = new Random(seed);
    this.key = key;
    this.address = address;
  }

  /** A stream that fills every receive, with other messages to the granted region between. */
  static byte[] valid(long seed, int key, long address) {
    Streams streams = new Streams(seed, key, address);
    streams.add(streams.frames.read(ReadyExchange.MARK_KEY, ReadyExchange.MARK_ADDRESS, 0));
    streams.add(streams.frames.readResponse(key, address, streams.bytes(8), true));
    for (int i = 0; i < Rig.RECEIVES; i++) {
      streams.addOneSided();
      streams.addReceived();
    }
    return streams.stream.toByteArray();
  }

  private void addOneSided() {
    long at = address + 8L * random.nextInt(16);
    add(
        switch (random.nextInt(3)) {
          case 0 -> frames.write(key, at, bytes(random.nextInt(100)), true);
          case 1 -> frames.read(key, at, random.nextInt(100));
          default ->
              frames.of(
                  (out, msn) -> out.atomicRequest(msn, random.nextBoolean(), 1, key, at, 0, 5));
        });
  }

  private void addReceived() {
    int kind = random.nextInt(4);
    if (kind < 2) {
      long data = (kind == 0 ? 0 : Segmenter.FOR_NEXT_SEND) | random.nextInt(1000);
      add(frames.of((out, msn) -> out.immediate(msn, data, false)));
    }
    for (int offset = 0, parts = kind; parts > 0; parts--) {
      byte[] part = bytes(random.nextInt(Rig.RECEIVE_BYTES / 3));
      add(frames.send(part, offset, parts == 1));
      offset += part.length;
    }
  }

  private void add(byte[] fpdu) {
    stream.writeBytes(fpdu);
  }

  private byte[] bytes(int length) {
    byte[] bytes = new byte[length];
    random.nextBytes(bytes);
    return bytes;
  }
}

package io.rrdma.verbs.iwarp.wire;

import io.rrdma.verbs.driver.RawMemory;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.zip.CRC32C;

/** A direct buffer between a socket and registered memory, which many streams take turns to use. */
public final class Staging {
  /**
   * Big-endian. Its position and limit are for the socket and the CRC, and mean nothing between.
   */
  final ByteBuffer bytes;

  private final ByteBuffer window;
  private final MemorySegment memory;
  private final CRC32C crc = new CRC32C();

  public Staging(int capacity) {
    bytes = RawMemory.allocate(capacity).asByteBuffer();
    window = bytes.duplicate();
    memory = MemorySegment.ofBuffer(bytes);
  }

  public int capacity() {
    return bytes.capacity();
  }

  public MemorySegment memory() {
    return memory;
  }

  public long address() {
    return memory.address();
  }

  /** A view of the bytes from {@code start} up to {@code end}, valid until the next call. */
  public ByteBuffer window(int start, int end) {
    return window.limit(end).position(start);
  }

  /** The CRC as a big-endian access sees it, since its least significant byte goes first. */
  int checksum(int start, int end) {
    crc.reset();
    crc.update(window(start, end));
    return asOnWire(crc);
  }

  /** The same for an FPDU whose payload belongs at {@code gap}, and lies elsewhere. */
  int checksum(int start, int gap, ByteBuffer payload, int end) {
    crc.reset();
    crc.update(window(start, gap));
    crc.update(payload);
    crc.update(window(gap, end));
    return asOnWire(crc);
  }

  static int asOnWire(CRC32C crc) {
    return Integer.reverseBytes((int) crc.getValue());
  }
}

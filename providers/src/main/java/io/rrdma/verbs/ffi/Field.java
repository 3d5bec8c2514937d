package io.rrdma.verbs.ffi;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.rrdma.verbs.Gid;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.agrona.UnsafeApi;

/**
 * A member of a struct. Held in a constant, each access compiles to one load or store. Through a
 * segment over all memory it would check nothing more, and a post and a poll would take 18 ns
 * longer.
 */
public record Field(int offset, int size) {
  /** What a pointer to a pointer points to. */
  public static final Field POINTER = new Field(0, Long.BYTES);

  /** What a pointer to an {@code int} points to. */
  public static final Field INT = new Field(0, Integer.BYTES);

  @SuppressWarnings("restricted")
  static final MemorySegment MEMORY = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

  private static final boolean BIG_ENDIAN = ByteOrder.nativeOrder() == ByteOrder.BIG_ENDIAN;

  /** The member's address. */
  public long in(long struct) {
    return struct + offset;
  }

  /** Reads an integer or a pointer. Members of one and two bytes are unsigned. */
  public long get(long struct) {
    return size == Long.BYTES ? UnsafeApi.getLong(in(struct)) : getInt(struct);
  }

  public int getInt(long struct) {
    return size == Integer.BYTES ? UnsafeApi.getInt(in(struct)) : narrow(struct);
  }

  public void set(long struct, long value) {
    if (size == Long.BYTES) {
      UnsafeApi.putLong(in(struct), value);
    } else if (size == Integer.BYTES) {
      UnsafeApi.putInt(in(struct), (int) value);
    } else {
      setNarrow(struct, value);
    }
  }

  /** Reads a member that is in network byte order. */
  public long getBigEndian(long struct) {
    long value = swap(get(struct));
    return size == Long.BYTES ? value : value & ((1L << (Byte.SIZE * size)) - 1);
  }

  public void setBigEndian(long struct, long value) {
    set(struct, swap(value));
  }

  public byte[] getBytes(long struct) {
    return bytesAt(in(struct), size);
  }

  public void setBytes(long struct, byte[] bytes) {
    MEMORY.asSlice(in(struct), size).copyFrom(MemorySegment.ofArray(bytes));
  }

  /** Reads an {@code ibv_gid}. */
  public Gid getGid(long struct) {
    ByteBuffer bytes = ByteBuffer.wrap(getBytes(struct));
    return new Gid(bytes.getLong(), bytes.getLong());
  }

  public void setGid(long struct, Gid gid) {
    setBytes(struct, ByteBuffer.allocate(size).putLong(gid.high()).putLong(gid.low()).array());
  }

  /** Reads a {@code char} array, which need not end in a NUL. */
  public String getText(long struct) {
    return MemorySegment.ofArray(Arrays.copyOf(getBytes(struct), size + 1)).getString(0);
  }

  public static byte[] bytesAt(long address, int count) {
    return MEMORY.asSlice(address, count).toArray(JAVA_BYTE);
  }

  public static void copy(long from, long to, int count) {
    MemorySegment.copy(MEMORY, from, MEMORY, to, count);
  }

  public static String textAt(long address) {
    return MEMORY.getString(address);
  }

  private long swap(long value) {
    return BIG_ENDIAN ? value : Long.reverseBytes(value) >>> (Long.SIZE - Byte.SIZE * size);
  }

  private int narrow(long struct) {
    return switch (size) {
      case 1 -> Byte.toUnsignedInt(MEMORY.get(JAVA_BYTE, in(struct)));
      case 2 -> Short.toUnsignedInt(UnsafeApi.getShort(in(struct)));
      default -> throw new IllegalStateException("Not an int: " + this);
    };
  }

  private void setNarrow(long struct, long value) {
    switch (size) {
      case 1 -> MEMORY.set(JAVA_BYTE, in(struct), (byte) value);
      case 2 -> UnsafeApi.putShort(in(struct), (short) value);
      default -> throw new IllegalStateException("Not an integer: " + this);
    }
  }
}

package io.rrdma.verbs.iwarp.wire;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.driver.RawMemory;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.agrona.UnsafeApi;

/**
 * Buffers that can be pointed at any address, for a socket's gathering and scattering calls. Those
 * calls make garbage for each buffer that comes from a {@code MemorySegment}, and a slice is
 * garbage itself. A view checks nothing, so its user must keep the memory alive.
 */
public final class Views {
  private static final long ADDRESS = offset("address");
  private static final long CAPACITY = offset("capacity");

  /** Whether this JVM allows views. Without them every byte passes through a {@link Staging}. */
  public static final boolean AVAILABLE = ADDRESS >= 0 && CAPACITY >= 0;

  private static final ByteBuffer EMPTY = ByteBuffer.allocateDirect(0);

  private final ByteBuffer[] buffers;

  public Views(int count) {
    buffers = new ByteBuffer[count];
    Arrays.setAll(buffers, _ -> EMPTY.duplicate());
  }

  /** All views, in order. */
  public ByteBuffer[] array() {
    return buffers;
  }

  /** Makes a view show these bytes, until it is pointed again. */
  public ByteBuffer point(int index, long address, int length) {
    ByteBuffer view = buffers[index];
    UnsafeApi.putLong(view, ADDRESS, address);
    UnsafeApi.putInt(view, CAPACITY, Integer.MAX_VALUE);
    return view.position(0).limit(length);
  }

  private static long offset(String field) {
    try {
      RawMemory.requireFlag();
      return UnsafeApi.objectFieldOffset(Buffer.class.getDeclaredField(field));
    } catch (RdmaException | NoSuchFieldException _) {
      return -1;
    }
  }
}

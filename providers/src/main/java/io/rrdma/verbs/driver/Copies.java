package io.rrdma.verbs.driver;

import static org.agrona.BufferUtil.ARRAY_BASE_OFFSET;

import java.lang.ref.Reference;
import java.util.Objects;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;
import org.agrona.UnsafeApi;
import org.jspecify.annotations.Nullable;

/**
 * The message path's copies, between ranges that do not overlap. A short one is made in line, since
 * the JVM's routine spends more on its call and its checks than on the bytes.
 */
@SuppressWarnings("ReachabilityFenceUsage") // The copies throw nothing.
public final class Copies {
  private static final int BLOCK = 4 * Long.BYTES;

  private Copies() {}

  /** Checks its bounds, but does not make the target grow. */
  public static void putBytes(
      MutableDirectBuffer target, int index, byte[] source, int offset, int length) {
    Objects.checkFromIndexSize(index, length, target.capacity());
    Objects.checkFromIndexSize(offset, length, source.length);
    long from = ARRAY_BASE_OFFSET + offset;
    byte[] array = target.byteArray();
    if (array == null) {
      copy(source, from, null, target.addressOffset() + index, length);
      Reference.reachabilityFence(target);
    } else {
      copy(source, from, array, target.addressOffset() + index, length);
    }
  }

  /** Checks its bounds. */
  public static void getBytes(DirectBuffer source, int offset, byte[] target) {
    Objects.checkFromIndexSize(offset, target.length, source.capacity());
    copyFrom(source, offset, target, ARRAY_BASE_OFFSET, target.length);
  }

  /** The caller has checked both ranges, and keeps the target alive. */
  public static void unchecked(DirectBuffer source, int offset, long to, int length) {
    copyFrom(source, offset, null, to, length);
  }

  /** The caller has checked both ranges, and keeps them alive. */
  public static void unchecked(long from, long to, int length) {
    copy(null, from, null, to, length);
  }

  /** The compiler makes better code once it knows whether an address is in the heap. */
  private static void copyFrom(
      DirectBuffer source, int offset, byte @Nullable [] target, long to, int length) {
    byte[] array = source.byteArray();
    if (array == null) {
      copy(null, source.addressOffset() + offset, target, to, length);
      Reference.reachabilityFence(source);
    } else {
      copy(array, source.addressOffset() + offset, target, to, length);
    }
  }

  /**
   * Blocks are counted from the end. That is where a message's own words lie, and a load that
   * straddles two recent stores must wait for both.
   */
  private static void copy(
      byte @Nullable [] source, long from, byte @Nullable [] target, long to, int length) {
    if (length < BLOCK || length > 4 * BLOCK) {
      UnsafeApi.copyMemory(source, from, target, to, length);
      return;
    }
    long fromEnd = from + length;
    long toEnd = to + length;
    copyBlock(source, from, target, to);
    if (length > 2 * BLOCK) {
      if (length > 3 * BLOCK) {
        copyBlock(source, fromEnd - 3 * BLOCK, target, toEnd - 3 * BLOCK);
      }
      copyBlock(source, fromEnd - 2 * BLOCK, target, toEnd - 2 * BLOCK);
    }
    copyBlock(source, fromEnd - BLOCK, target, toEnd - BLOCK);
  }

  private static void copyBlock(
      byte @Nullable [] source, long from, byte @Nullable [] target, long to) {
    UnsafeApi.putLong(target, to, UnsafeApi.getLong(source, from));
    UnsafeApi.putLong(target, to + 8, UnsafeApi.getLong(source, from + 8));
    UnsafeApi.putLong(target, to + 16, UnsafeApi.getLong(source, from + 16));
    UnsafeApi.putLong(target, to + 24, UnsafeApi.getLong(source, from + 24));
  }
}

package io.rrdma.transport.seal;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.agrona.BufferUtil;
import org.agrona.DirectBuffer;
import org.agrona.UnsafeApi;

/** Bytes that wait, first in and first out. It holds no memory while it is empty. */
final class ByteQueue {
  private static final byte[] NONE = {};

  private byte[] bytes = NONE;
  private int start;
  private int end;

  int size() {
    return end - start;
  }

  boolean isEmpty() {
    return start == end;
  }

  void add(byte[] source, int offset, int length) {
    makeRoom(length);
    System.arraycopy(source, offset, bytes, end, length);
    end += length;
  }

  void add(DirectBuffer source, int offset, int length) {
    makeRoom(length);
    source.getBytes(offset, bytes, end, length);
    end += length;
  }

  /** Takes the first bytes to an address that the caller has checked. */
  void moveTo(long address, int length) {
    UnsafeApi.copyMemory(bytes, BufferUtil.ARRAY_BASE_OFFSET + start, null, address, length);
    drop(length);
  }

  void moveAllTo(ByteBuffer target) {
    if (!isEmpty()) {
      target.put(bytes, start, size());
      drop(size());
    }
  }

  byte[] takeAll() {
    byte[] all = Arrays.copyOfRange(bytes, start, end);
    drop(all.length);
    return all;
  }

  private void makeRoom(int length) {
    if (length > bytes.length - end) {
      bytes = Arrays.copyOfRange(bytes, start, end + Math.max(length, size()));
      end -= start;
      start = 0;
    }
  }

  private void drop(int length) {
    start += length;
    if (isEmpty()) {
      bytes = NONE;
      start = end = 0;
    }
  }
}

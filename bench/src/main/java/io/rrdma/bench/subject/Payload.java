package io.rrdma.bench.subject;

import io.rrdma.cli.console.CommandFailure;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.SplittableRandom;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * Writes and checks numbered messages: a fixed random body with the number at both ends. The length
 * and both numbers of every message are checked, and every byte of one in {@value #FULL_CHECK}.
 */
public final class Payload {
  private static final int FULL_CHECK = 1024;
  private static final int STAMPS = 2 * Long.BYTES;
  private static final VarHandle LONGS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.nativeOrder());

  private final byte[] body;

  public Payload(int size) {
    body = new byte[size];
    new SplittableRandom(size).nextBytes(body);
  }

  public int size() {
    return body.length;
  }

  public void write(MutableDirectBuffer target, int offset, long number) {
    target.putBytes(offset, body);
    stamp(target, offset, number);
  }

  /** Renumbers a message that was written before. */
  public void stamp(MutableDirectBuffer target, int offset, long number) {
    if (body.length >= STAMPS) {
      target.putLong(offset, number);
      target.putLong(offset + body.length - Long.BYTES, ~number);
    } else {
      target.setMemory(offset, body.length, (byte) number);
    }
  }

  /** A message outside the heap, for {@link #stamp} to renumber. */
  public UnsafeBuffer newMessage() {
    UnsafeBuffer message = new UnsafeBuffer(ByteBuffer.allocateDirect(body.length));
    write(message, 0, 0);
    return message;
  }

  public byte[] newArray(long number) {
    byte[] message = body.clone();
    if (message.length >= STAMPS) {
      LONGS.set(message, 0, number);
      LONGS.set(message, message.length - Long.BYTES, ~number);
    } else {
      Arrays.fill(message, (byte) number);
    }
    return message;
  }

  public void check(byte[] message, long number) {
    int last = body.length - Long.BYTES;
    boolean everyByte = body.length < STAMPS || (number & (FULL_CHECK - 1)) == 0;
    boolean intact =
        everyByte
            ? Arrays.equals(message, newArray(number))
            : (message.length == body.length
                && (long) LONGS.get(message, 0) == number
                && (long) LONGS.get(message, last) == ~number);
    if (!intact) {
      throw damaged(number);
    }
  }

  public void check(DirectBuffer message, int offset, int length, long number) {
    if (length != body.length || !intact(message, offset, number, number)) {
      throw damaged(number);
    }
  }

  /** Checks the {@code copy}th copy of one message. */
  public void checkCopy(DirectBuffer message, int offset, long number, long copy) {
    if (!intact(message, offset, number, copy)) {
      throw new CommandFailure("Copy " + copy + " was damaged on its way");
    }
  }

  private static CommandFailure damaged(long number) {
    return new CommandFailure("Message " + number + " was lost, cut or damaged on its way");
  }

  private boolean intact(DirectBuffer message, int offset, long number, long ordinal) {
    if (body.length < STAMPS) {
      for (int i = 0; i < body.length; i++) {
        if (message.getByte(offset + i) != (byte) number) {
          return false;
        }
      }
      return true;
    }
    return message.getLong(offset) == number
        && message.getLong(offset + body.length - Long.BYTES) == ~number
        && ((ordinal & (FULL_CHECK - 1)) != 0 || bodyIntact(message, offset));
  }

  private boolean bodyIntact(DirectBuffer message, int offset) {
    for (int i = Long.BYTES; i < body.length - Long.BYTES; i++) {
      if (message.getByte(offset + i) != body[i]) {
        return false;
      }
    }
    return true;
  }
}

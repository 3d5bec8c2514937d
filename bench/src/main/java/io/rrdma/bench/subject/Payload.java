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
 * Writes and checks numbered messages: a fixed random body with the number at both ends. A check
 * reads every cache line of a message, as a receiver that uses it must. It compares the length,
 * both numbers and the sum of one long in each line, and every byte of one message in {@value
 * #FULL_CHECK}.
 */
public final class Payload {
  public static final int FULL_CHECK = 1024;

  private static final int LINE = 64;
  private static final int STAMPS = 2 * Long.BYTES;
  private static final VarHandle LONGS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.nativeOrder());

  private final byte[] body;
  private final long lineSum;

  public Payload(int size) {
    body = new byte[size];
    new SplittableRandom(size).nextBytes(body);
    lineSum = sumOfLines(body);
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
    checkCopy(message, number, number);
  }

  /** Checks the {@code copy}th message, where several bear the same number. */
  public void checkCopy(byte[] message, long number, long copy) {
    if (message.length != body.length || !intact(message, number, copy)) {
      throw damaged(copy);
    }
  }

  public void check(DirectBuffer message, int offset, int length, long number) {
    if (length != body.length || !intact(message, offset, number, number)) {
      throw damaged(number);
    }
  }

  /** Reads nothing but the two numbers. */
  public void checkNumbers(DirectBuffer message, int offset, int length, long number) {
    if (length != body.length || !numbered(message, offset, number)) {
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

  private boolean numbered(DirectBuffer message, int offset, long number) {
    if (body.length < STAMPS) {
      for (int i = 0; i < body.length; i++) {
        if (message.getByte(offset + i) != (byte) number) {
          return false;
        }
      }
      return true;
    }
    return message.getLong(offset) == number
        && message.getLong(offset + body.length - Long.BYTES) == ~number;
  }

  private boolean intact(DirectBuffer message, int offset, long number, long ordinal) {
    return numbered(message, offset, number)
        && sumOfLines(message, offset) == lineSum
        && ((ordinal & (FULL_CHECK - 1)) != 0 || bodyIntact(message, offset));
  }

  private boolean intact(byte[] message, long number, long ordinal) {
    if (body.length < STAMPS) {
      return Arrays.equals(message, newArray(number));
    }
    int last = body.length - Long.BYTES;
    return (long) LONGS.get(message, 0) == number
        && (long) LONGS.get(message, last) == ~number
        && sumOfLines(message) == lineSum
        && ((ordinal & (FULL_CHECK - 1)) != 0
            || Arrays.equals(message, Long.BYTES, last, body, Long.BYTES, last));
  }

  /** With the two numbers, these reads leave no gap of a whole line, at any alignment. */
  private long sumOfLines(DirectBuffer message, int offset) {
    long sum = 0;
    for (int i = LINE, last = body.length - STAMPS; i <= last; i += LINE) {
      sum += message.getLong(offset + i);
    }
    return sum;
  }

  private static long sumOfLines(byte[] message) {
    long sum = 0;
    for (int i = LINE, last = message.length - STAMPS; i <= last; i += LINE) {
      sum += (long) LONGS.get(message, i);
    }
    return sum;
  }

  private boolean bodyIntact(DirectBuffer message, int offset) {
    int last = body.length - Long.BYTES;
    long differences = 0;
    int i = Long.BYTES;
    for (; i <= last - Long.BYTES; i += Long.BYTES) {
      differences |= message.getLong(offset + i) ^ (long) LONGS.get(body, i);
    }
    for (; i < last; i++) {
      differences |= message.getByte(offset + i) ^ body[i];
    }
    return differences == 0;
  }
}

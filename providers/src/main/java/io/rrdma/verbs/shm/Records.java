package io.rrdma.verbs.shm;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.rrdma.verbs.soft.SoftInlet;
import io.rrdma.verbs.soft.SoftMessage;
import java.lang.foreign.MemorySegment;

/** Turns the core's messages into records, and back. */
final class Records {
  private Records() {}

  /** Writes records of a message while there is room, and tells whether that was all of it. */
  static boolean write(ShmRing.Writer writer, SoftMessage message, int flags, long ends) {
    int operation = message.operation;
    boolean plain = operation == SoftMessage.SEND && (message.flags & SoftMessage.IMMEDIATE) == 0;
    boolean bare = operation >= SoftMessage.READ && operation != SoftMessage.READ_RESPONSE;
    while (true) {
      int rest = bare ? 0 : message.remaining();
      int length = Math.min(rest, Layout.MAX_PAYLOAD);
      int own = flags | flags(message, length == rest);
      int word = Layout.word(plain ? Layout.PLAIN_SEND : operation, own, length);
      if (!writer.hasRoom(Layout.recordBytes(word))) {
        return false;
      }
      long at = writer.next();
      if (!plain) {
        writeExtension(writer.lane, at, message);
      }
      if (length > 0) {
        message.take(writer.lane, at + Layout.headerBytes(word), length);
      }
      writer.publish(word, ends);
      if (length == rest) {
        return true;
      }
    }
  }

  /** The flags of a message's next record. */
  static int flags(SoftMessage message, boolean last) {
    return message.flags
        | (last ? SoftMessage.LAST : 0)
        | (message.offset > 0 ? Layout.CONTINUED : 0);
  }

  static boolean findsNoReceive(SoftInlet inlet, int word) {
    int announced = SoftMessage.LAST | SoftMessage.IMMEDIATE;
    return switch (Layout.type(word)) {
      case Layout.PLAIN_SEND, SoftMessage.SEND -> !inlet.hasReceive();
      case SoftMessage.WRITE ->
          (Layout.flags(word) & announced) == announced && !inlet.hasReceive();
      default -> false;
    };
  }

  /** Delivers a record of a message, and tells whether it was taken. */
  static boolean deliver(SoftInlet inlet, MemorySegment lane, long at, int word) {
    int flags = Layout.flags(word);
    int length = Layout.length(word);
    long payload = at + Layout.headerBytes(word);
    if (Layout.type(word) == Layout.PLAIN_SEND) {
      return inlet.send(lane, payload, length, flags, 0);
    }
    int key = lane.get(JAVA_INT_UNALIGNED, at + Layout.KEY);
    int immediate = lane.get(JAVA_INT_UNALIGNED, at + Layout.IMMEDIATE);
    long address = lane.get(JAVA_LONG_UNALIGNED, at + Layout.ADDRESS);
    int span = lane.get(JAVA_INT_UNALIGNED, at + Layout.SPAN);
    int tag = lane.get(JAVA_INT_UNALIGNED, at + Layout.TAG);
    long operand = lane.get(JAVA_LONG_UNALIGNED, at + Layout.OPERAND);
    long second = lane.get(JAVA_LONG_UNALIGNED, at + Layout.SECOND_OPERAND);
    int type = Layout.type(word);
    return switch (type) {
      case SoftMessage.SEND -> inlet.send(lane, payload, length, flags, immediate);
      case SoftMessage.WRITE ->
          inlet.write(key, address, span, lane, payload, length, flags, immediate);
      case SoftMessage.READ -> inlet.read(key, address, span, tag, second);
      case SoftMessage.READ_RESPONSE ->
          inlet.readResponse(key, address, lane, payload, length, flags);
      case SoftMessage.ATOMIC_RESPONSE -> inlet.atomicResponse(tag, operand);
      default -> inlet.atomic(type, key, address, operand, second, tag);
    };
  }

  static void writeExtension(MemorySegment lane, long at, SoftMessage message) {
    boolean read = message.operation == SoftMessage.READ;
    lane.set(JAVA_INT_UNALIGNED, at + Layout.KEY, message.key);
    lane.set(JAVA_INT_UNALIGNED, at + Layout.IMMEDIATE, message.immediate);
    lane.set(JAVA_LONG_UNALIGNED, at + Layout.ADDRESS, message.address + message.offset);
    lane.set(JAVA_INT_UNALIGNED, at + Layout.SPAN, message.remaining());
    lane.set(JAVA_INT_UNALIGNED, at + Layout.TAG, message.tag);
    lane.set(JAVA_LONG_UNALIGNED, at + Layout.OPERAND, message.operand);
    lane.set(
        JAVA_LONG_UNALIGNED, at + Layout.SECOND_OPERAND, read ? message.sinkAddress : message.swap);
  }
}

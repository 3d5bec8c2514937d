package io.rrdma.verbs.soft;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.SendRequest;
import java.lang.foreign.MemorySegment;

/** The memory of a send queue: one slot for each request. */
@SuppressWarnings("EnumOrdinal") // Operation, Completion.Kind and SoftMessage share one order.
final class SendSlots {
  // Flags above those of SoftMessage.
  static final int SIGNALLED = 1 << 4;
  static final int INLINE = 1 << 5;
  static final int FENCED = 1 << 6;

  /** A read or an atomic that has been sent, and not yet answered. */
  static final int AWAITED = 1 << 7;

  /** A send or a write that has been taken, and whose source the link still needs. */
  static final int BORROWED = 1 << 8;

  private static final int ID = 0;
  private static final int ADDRESS = ID + 8;
  private static final int OPERAND = ADDRESS + 8;
  private static final int SWAP = OPERAND + 8;
  private static final int OPERATION = SWAP + 8;
  private static final int FLAGS = OPERATION + 4;
  private static final int KEY = FLAGS + 4;
  private static final int IMMEDIATE = KEY + 4;
  private static final int LENGTH = IMMEDIATE + 4;
  private static final int COUNT = LENGTH + 4;
  private static final int REMOTE_QUEUE = COUNT + 4;
  private static final int BODY = REMOTE_QUEUE + 4;
  private static final int SEGMENT_BYTES = 16;

  private int mask;
  private final long stride;
  private MemorySegment memory = MemorySegment.NULL;

  SendSlots(QueuePairConfig config) {
    mask = SoftWorkQueue.ringSize(config.sendDepth()) - 1;
    long body = Math.max(SEGMENT_BYTES * config.maxSegments(), config.maxInlineBytes());
    stride = (BODY + body + 7) & ~7;
  }

  long bytes() {
    return stride * (mask + 1);
  }

  int capacity() {
    return mask + 1;
  }

  void moveTo(MemorySegment segment) {
    memory = segment;
  }

  /** Moves to a ring of another size on the heap, with {@code count} slots from {@code first}. */
  void resize(int capacity, int first, int count) {
    MemorySegment ring = MemorySegment.ofArray(new long[(int) (stride / Long.BYTES) * capacity]);
    for (int i = 0; i < count; i++) {
      int index = first + i;
      MemorySegment.copy(memory, at(index), ring, stride * (index & (capacity - 1)), stride);
    }
    memory = ring;
    mask = capacity - 1;
  }

  /** Copies a request, and if it is inline the bytes of its segments. */
  void store(int index, SendRequest request, Segments segments) {
    int length = (int) segments.total();
    long at = at(index);
    int operation = request.operation().ordinal();
    boolean inline = request.isInline() && operation <= SoftMessage.WRITE;
    putLong(at + ID, request.id());
    putLong(at + ADDRESS, request.remoteAddress());
    putLong(at + OPERAND, request.operand());
    putLong(at + SWAP, request.swap());
    putInt(at + OPERATION, operation);
    putInt(
        at + FLAGS,
        (request.isSolicited() ? SoftMessage.SOLICITED : 0)
            | (request.hasImmediate() ? SoftMessage.IMMEDIATE : 0)
            | (request.isSignalled() ? SIGNALLED : 0)
            | (inline ? INLINE : 0)
            | (request.isFenced() ? FENCED : 0));
    putInt(at + KEY, request.remoteKey());
    putInt(at + IMMEDIATE, request.immediate());
    putInt(at + LENGTH, length);
    putInt(at + REMOTE_QUEUE, request.remoteQueue());
    if (request.destination() instanceof SoftAddressHandle handle
        && operation == SoftMessage.SEND) {
      putLong(at + OPERAND, handle.gid.high());
      putLong(at + SWAP, handle.gid.low());
      putInt(at + KEY, request.queueKey());
    }
    int count = inline ? 0 : request.segments();
    putInt(at + COUNT, count);
    if (inline) {
      segments.gather(0, memory, at + BODY, length);
    }
    for (int i = 0; i < count; i++) {
      long segment = at + BODY + (long) SEGMENT_BYTES * i;
      putLong(segment, request.address(i));
      putInt(segment + 8, request.length(i));
      putInt(segment + 12, request.localKey(i));
    }
  }

  void load(int index, SoftMessage message) {
    long at = at(index);
    int flags = flags(index);
    message.operation = operation(index);
    message.flags = flags & (SoftMessage.SOLICITED | SoftMessage.IMMEDIATE);
    message.immediate = getInt(at + IMMEDIATE);
    message.length = length(index);
    message.remoteQueue = getInt(at + REMOTE_QUEUE);
    message.key = getInt(at + KEY);
    message.address = getLong(at + ADDRESS);
    message.operand = getLong(at + OPERAND);
    message.swap = getLong(at + SWAP);
    message.inline = (flags & INLINE) != 0;
    if (message.inline) {
      message.inlineMemory = memory;
      message.inlineAt = at + BODY;
    }
    describe(index, message.segments);
    message.tag = message.operation == SoftMessage.READ ? message.segments.firstKey() : index;
    message.sinkAddress = message.segments.firstAddress();
  }

  void describe(int index, Segments segments) {
    long at = at(index);
    segments.clear();
    for (int i = 0, count = getInt(at + COUNT); i < count; i++) {
      long segment = at + BODY + (long) SEGMENT_BYTES * i;
      segments.add(getLong(segment), getInt(segment + 8), getInt(segment + 12));
    }
  }

  long id(int index) {
    return getLong(at(index) + ID);
  }

  int operation(int index) {
    return getInt(at(index) + OPERATION);
  }

  int length(int index) {
    return getInt(at(index) + LENGTH);
  }

  int flags(int index) {
    return getInt(at(index) + FLAGS);
  }

  void toggle(int index, int flag) {
    putInt(at(index) + FLAGS, flags(index) ^ flag);
  }

  private long at(int index) {
    return stride * (index & mask);
  }

  private int getInt(long at) {
    return memory.get(JAVA_INT_UNALIGNED, at);
  }

  private long getLong(long at) {
    return memory.get(JAVA_LONG_UNALIGNED, at);
  }

  private void putInt(long at, int value) {
    memory.set(JAVA_INT_UNALIGNED, at, value);
  }

  private void putLong(long at, long value) {
    memory.set(JAVA_LONG_UNALIGNED, at, value);
  }
}

package io.rrdma.verbs.soft;

import io.rrdma.verbs.Completion;
import io.rrdma.verbs.Completion.Status;

/** The flyweight over a completion's four words, and their packing. */
@SuppressWarnings("EnumOrdinal") // Packed and unpacked within one process.
final class CompletionView implements Completion {
  static final int WORDS = 4;

  // The low 16 bits of the last word, whose high half is a datagram's source.
  // An outcome of 0 is a successful send.
  static final int WITH_IMMEDIATE = 1 << 8;
  static final int SOLICITED = 1 << 9;
  static final int DATAGRAM = 1 << 10;
  static final int RECEIVED = Kind.RECEIVE.ordinal();
  static final int STATUS_BITS = 0xf0;

  private static final Status[] STATUSES = Status.values();
  private static final Kind[] KINDS = Kind.values();

  long id;
  long lengthAndImmediate;
  long queuePairAndQueue;
  long slotsAndOutcome;

  static int outcome(Status status) {
    return status.ordinal() << 4;
  }

  static long pair(int high, int low) {
    return (long) high << 32 | Integer.toUnsignedLong(low);
  }

  static int high(long word) {
    return (int) (word >>> 32);
  }

  static int slots(long slotsAndOutcome) {
    return (int) slotsAndOutcome >>> 16;
  }

  @Override
  public long id() {
    return id;
  }

  @Override
  public Status status() {
    int code = (int) slotsAndOutcome & STATUS_BITS;
    return code == 0 ? Status.SUCCESS : STATUSES[code >>> 4];
  }

  @Override
  public Kind kind() {
    return KINDS[(int) slotsAndOutcome & 0xf];
  }

  @Override
  public int length() {
    return high(lengthAndImmediate);
  }

  @Override
  public int queuePair() {
    return high(queuePairAndQueue);
  }

  @Override
  public boolean hasImmediate() {
    return (slotsAndOutcome & WITH_IMMEDIATE) != 0;
  }

  @Override
  public int immediate() {
    return (int) lengthAndImmediate;
  }

  @Override
  public int sourceQueuePair() {
    return high(slotsAndOutcome);
  }

  @Override
  public boolean hasRoutingHeader() {
    return (slotsAndOutcome & DATAGRAM) != 0;
  }

  @Override
  public int vendorError() {
    return 0;
  }
}

package io.rrdma.verbs.soft;

import io.rrdma.verbs.Completion;
import io.rrdma.verbs.Completion.Status;
import org.jspecify.annotations.Nullable;

/** One place of a completion queue, which is also the flyweight that its poller is shown. */
@SuppressWarnings("EnumOrdinal") // Packed and unpacked within one process.
final class SoftCompletion implements Completion {
  // An outcome is a kind, a status and these flags. 0 is a successful send.
  static final int WITH_IMMEDIATE = 1 << 8;
  static final int SOLICITED = 1 << 9;
  static final int DATAGRAM = 1 << 10;
  static final int RECEIVED = Kind.RECEIVE.ordinal();
  static final int STATUS_BITS = 0xf0;

  private static final Status[] STATUSES = Status.values();
  private static final Kind[] KINDS = Kind.values();

  long id;
  int outcome;
  int length;
  int queuePair;

  // Each of these two counts only if the outcome has its flag.
  int immediate;
  int sender;

  /** Polling the completion frees {@link #slots} of this queue. */
  @Nullable SoftWorkQueue queue;

  int slots;

  static int outcome(Status status) {
    return status.ordinal() << 4;
  }

  void releaseSlots() {
    if (queue != null) {
      queue.release(slots);
    }
  }

  @Override
  public long id() {
    return id;
  }

  @Override
  public Status status() {
    int code = outcome & STATUS_BITS;
    return code == 0 ? Status.SUCCESS : STATUSES[code >>> 4];
  }

  @Override
  public Kind kind() {
    return KINDS[outcome & 0xf];
  }

  @Override
  public int length() {
    return length;
  }

  @Override
  public int queuePair() {
    return queuePair;
  }

  @Override
  public boolean hasImmediate() {
    return (outcome & WITH_IMMEDIATE) != 0;
  }

  @Override
  public int immediate() {
    return hasImmediate() ? immediate : 0;
  }

  @Override
  public int sourceQueuePair() {
    return hasRoutingHeader() ? sender : 0;
  }

  @Override
  public boolean hasRoutingHeader() {
    return (outcome & DATAGRAM) != 0;
  }

  @Override
  public int vendorError() {
    return 0;
  }
}

package io.rrdma.verbs.ibv;

import io.rrdma.verbs.Completion;
import io.rrdma.verbs.ibv.WorkLayouts.Wc;

/** A reused copy of an {@code ibv_wc}. It holds no pointer, so keeping it too long is harmless. */
final class IbvCompletion implements Completion {
  private long id;
  private int status;
  private int opcode;
  private int length;
  private int queuePair;
  private int flags;
  private int immediate;
  private int vendorError;
  private int sourceQueuePair;
  private int sourceLid;

  void load(long raw) {
    id = Wc.ID.get(raw);
    status = Wc.STATUS.getInt(raw);
    opcode = Wc.OPCODE.getInt(raw);
    length = Wc.LENGTH.getInt(raw);
    queuePair = Wc.QUEUE_PAIR.getInt(raw);
    flags = Wc.FLAGS.getInt(raw);
    immediate = hasImmediate() ? (int) Wc.IMMEDIATE.getBigEndian(raw) : 0;
    vendorError = Wc.VENDOR_ERROR.getInt(raw);
    sourceQueuePair = Wc.SOURCE_QUEUE_PAIR.getInt(raw);
    sourceLid = Wc.SOURCE_LID.getShort(raw);
  }

  @Override
  public long id() {
    return id;
  }

  @Override
  public Status status() {
    return status == 0 ? Status.SUCCESS : Codes.STATUS.decode(status, Status.GENERAL_ERROR);
  }

  @Override
  public Kind kind() {
    return Codes.KIND.decode(opcode, Kind.SEND);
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
    return (flags & Wc.WITH_IMMEDIATE) != 0;
  }

  @Override
  public int immediate() {
    return immediate;
  }

  @Override
  public int vendorError() {
    return vendorError;
  }

  @Override
  public int sourceQueuePair() {
    return sourceQueuePair;
  }

  @Override
  public int sourceLid() {
    return sourceLid;
  }

  @Override
  public boolean hasRoutingHeader() {
    return (flags & Wc.WITH_HEADER) != 0;
  }
}

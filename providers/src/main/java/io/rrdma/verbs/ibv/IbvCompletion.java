package io.rrdma.verbs.ibv;

import static io.rrdma.verbs.ffi.Abi.constant;

import io.rrdma.verbs.Completion;
import io.rrdma.verbs.driver.RawMemory;
import io.rrdma.verbs.ffi.Abi;
import io.rrdma.verbs.ffi.Field;
import io.rrdma.verbs.ffi.Struct;
import java.lang.foreign.MemorySegment;

/**
 * A view of one {@code ibv_wc} among those of the last poll. It owns their memory, so keeping it
 * too long is harmless.
 */
final class IbvCompletion implements Completion {
  private static final Struct STRUCT = Abi.struct("ibv_wc", 48);
  private static final Field ID = STRUCT.field("wr_id", 0, 8);
  private static final Field STATUS = STRUCT.field("status", 8, 4);
  private static final Field OPCODE = STRUCT.field("opcode", 12, 4);
  private static final Field VENDOR_ERROR = STRUCT.field("vendor_err", 16, 4);
  private static final Field LENGTH = STRUCT.field("byte_len", 20, 4);
  private static final Field IMMEDIATE = STRUCT.field("imm_data", 24, 4);
  private static final Field QUEUE_PAIR = STRUCT.field("qp_num", 28, 4);
  private static final Field FLAGS = STRUCT.field("wc_flags", 36, 4);
  private static final Field SOURCE_QUEUE_PAIR = STRUCT.field("src_qp", 32, 4);
  private static final Field SOURCE_LID = STRUCT.field("slid", 42, 2);
  private static final int WITH_HEADER = constant("IBV_WC_GRH", 1);
  private static final int WITH_IMMEDIATE = constant("IBV_WC_WITH_IMM", 2);

  private final MemorySegment batch;
  private final long first;
  private long raw;

  IbvCompletion(int batchSize) {
    batch = RawMemory.allocate(batchSize * (long) STRUCT.bytes());
    first = batch.address();
    raw = first;
  }

  /** Where a poll writes. It is good while this object is reachable. */
  long batchAddress() {
    return first;
  }

  void moveTo(int index) {
    raw = first + (long) index * STRUCT.bytes();
  }

  @Override
  public long id() {
    return ID.get(raw);
  }

  @Override
  public Status status() {
    int status = STATUS.getInt(raw);
    return status == 0 ? Status.SUCCESS : Codes.STATUS.decode(status, Status.GENERAL_ERROR);
  }

  @Override
  public Kind kind() {
    return Codes.KIND.decode(OPCODE.getInt(raw), Kind.SEND);
  }

  @Override
  public int length() {
    return LENGTH.getInt(raw);
  }

  @Override
  public int queuePair() {
    return QUEUE_PAIR.getInt(raw);
  }

  @Override
  public boolean hasImmediate() {
    return (FLAGS.getInt(raw) & WITH_IMMEDIATE) != 0;
  }

  @Override
  public int immediate() {
    return hasImmediate() ? (int) IMMEDIATE.getBigEndian(raw) : 0;
  }

  @Override
  public int vendorError() {
    return VENDOR_ERROR.getInt(raw);
  }

  @Override
  public int sourceQueuePair() {
    return SOURCE_QUEUE_PAIR.getInt(raw);
  }

  @Override
  public int sourceLid() {
    return SOURCE_LID.getInt(raw);
  }

  @Override
  public boolean hasRoutingHeader() {
    return (FLAGS.getInt(raw) & WITH_HEADER) != 0;
  }
}

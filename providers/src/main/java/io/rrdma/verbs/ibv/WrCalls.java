package io.rrdma.verbs.ibv;

import io.rrdma.verbs.ffi.Abi;
import io.rrdma.verbs.ffi.FastCall;
import io.rrdma.verbs.ffi.Field;
import io.rrdma.verbs.ffi.Struct;
import io.rrdma.verbs.ibv.WorkLayouts.SendWr;
import io.rrdma.verbs.ibv.WorkLayouts.Sge;
import io.rrdma.verbs.ibv.WorkLayouts.Wr;

/** The {@code ibv_wr_*} functions of one queue pair, which is also its {@code ibv_qp_ex}. */
final class WrCalls {
  private static final Struct STRUCT = Abi.opaque("ibv_qp_ex");
  private static final Field BASE = STRUCT.field("qp_base.context", 0, 8);
  private static final Field ID = STRUCT.field("wr_id", 168, 8);
  private static final Field FLAGS = STRUCT.field("wr_flags", 176, 4);

  private enum Step {
    COMPARE_AND_SWAP("atomic_cmp_swp", 184),
    FETCH_AND_ADD("atomic_fetch_add", 192),
    READ("rdma_read", 216),
    WRITE("rdma_write", 224),
    WRITE_IMMEDIATE("rdma_write_imm", 232),
    SEND("send", 240),
    SEND_IMMEDIATE("send_imm", 248),
    SET_DESTINATION("set_ud_addr", 272),
    SET_XRC_QUEUE("set_xrc_srqn", 280),
    SET_INLINE("set_inline_data", 288),
    SET_SEGMENT("set_sge", 304),
    SET_SEGMENTS("set_sge_list", 312),
    START("start", 320),
    COMPLETE("complete", 328);

    private final int offset;

    Step(String member, int offset) {
      this.offset = STRUCT.field("wr_" + member, offset, 8).offset();
    }
  }

  private final long queuePair;
  private final QueuePairKind kind;
  private final FastCall[] functions = new FastCall[Step.values().length];

  WrCalls(long queuePair, QueuePairKind kind) {
    this.queuePair = queuePair - BASE.offset();
    this.kind = kind;
    for (Step step : Step.values()) {
      functions[index(step)] = new FastCall(Field.POINTER.get(this.queuePair + step.offset));
    }
  }

  /** Posts the first {@code count} requests or none, and returns the error number. */
  int post(RequestArray requests, int count) {
    call(Step.START, 0, 0, 0, 0);
    for (int i = 0; i < count; i++) {
      long raw = requests.at(i);
      ID.set(queuePair, Wr.ID.get(raw));
      // Most providers learn of inline data from its setter, but rxe only from the flag.
      FLAGS.set(queuePair, SendWr.FLAGS.getInt(raw));
      build(raw);
      address(raw);
      setData(raw);
    }
    return call(Step.COMPLETE, 0, 0, 0, 0);
  }

  private void build(long raw) {
    int opcode = SendWr.OPCODE.getInt(raw);
    long immediate = SendWr.IMMEDIATE.get(raw);
    if (opcode == SendWr.SEND || opcode == SendWr.SEND_IMMEDIATE) {
      call(opcode == SendWr.SEND ? Step.SEND : Step.SEND_IMMEDIATE, immediate, 0, 0, 0);
    } else if (opcode == SendWr.COMPARE_AND_SWAP || opcode == SendWr.FETCH_AND_ADD) {
      call(
          opcode == SendWr.FETCH_AND_ADD ? Step.FETCH_AND_ADD : Step.COMPARE_AND_SWAP,
          SendWr.ATOMIC_KEY.get(raw),
          SendWr.ATOMIC_ADDRESS.get(raw),
          SendWr.ATOMIC_OPERAND.get(raw),
          SendWr.ATOMIC_SWAP.get(raw));
    } else {
      Step write = opcode == SendWr.WRITE ? Step.WRITE : Step.WRITE_IMMEDIATE;
      call(
          opcode == SendWr.READ ? Step.READ : write,
          SendWr.REMOTE_KEY.get(raw),
          SendWr.REMOTE_ADDRESS.get(raw),
          immediate,
          0);
    }
  }

  private void address(long raw) {
    if (kind == QueuePairKind.UD) {
      call(
          Step.SET_DESTINATION,
          SendWr.UD_DESTINATION.get(raw),
          SendWr.UD_QUEUE_PAIR.get(raw),
          SendWr.UD_KEY.get(raw),
          0);
    } else if (kind == QueuePairKind.XRC_SEND) {
      call(Step.SET_XRC_QUEUE, SendWr.XRC_QUEUE.get(raw), 0, 0, 0);
    }
  }

  private void setData(long raw) {
    long first = Wr.SEGMENTS.get(raw);
    int segments = Wr.SEGMENT_COUNT.getInt(raw);
    if ((SendWr.FLAGS.getInt(raw) & SendWr.INLINE) != 0) {
      call(Step.SET_INLINE, Sge.ADDRESS.get(first), Sge.LENGTH.get(first), 0, 0);
    } else if (segments == 1) {
      call(Step.SET_SEGMENT, Sge.KEY.get(first), Sge.ADDRESS.get(first), Sge.LENGTH.get(first), 0);
    } else {
      call(Step.SET_SEGMENTS, segments, first, 0, 0);
    }
  }

  private int call(Step step, long a, long b, long c, long d) {
    return functions[index(step)].call(queuePair, a, b, c, d);
  }

  @SuppressWarnings("EnumOrdinal") // An index that never leaves this class.
  private static int index(Step step) {
    return step.ordinal();
  }
}

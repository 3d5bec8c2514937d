package io.rrdma.verbs.ibv;

import static io.rrdma.verbs.ffi.Abi.constant;

import io.rrdma.verbs.ffi.Abi;
import io.rrdma.verbs.ffi.Field;
import io.rrdma.verbs.ffi.Struct;

/** The structs of {@code verbs.h} that describe a work request. */
final class WorkLayouts {
  private WorkLayouts() {}

  static final class Sge {
    static final Struct STRUCT = Abi.struct("ibv_sge", 16);
    static final Field ADDRESS = STRUCT.field("addr", 0, 8);
    static final Field LENGTH = STRUCT.field("length", 8, 4);
    static final Field KEY = STRUCT.field("lkey", 12, 4);

    private Sge() {}
  }

  /** A receive request, which is also how a send request starts. */
  static final class Wr {
    static final Struct RECEIVE = Abi.struct("ibv_recv_wr", 32);
    static final Struct SEND = Abi.struct("ibv_send_wr", 128);
    static final Field ID = shared("wr_id", 0, 8);
    static final Field NEXT = shared("next", 8, 8);
    static final Field SEGMENTS = shared("sg_list", 16, 8);
    static final Field SEGMENT_COUNT = shared("num_sge", 24, 4);

    private Wr() {}

    private static Field shared(String member, int offset, int size) {
      RECEIVE.field(member, offset, size);
      return SEND.field(member, offset, size);
    }
  }

  static final class SendWr {
    static final Field OPCODE = Wr.SEND.field("opcode", 28, 4);
    static final Field FLAGS = Wr.SEND.field("send_flags", 32, 4);
    static final Field IMMEDIATE = Wr.SEND.field("imm_data", 36, 4);
    static final Field REMOTE_ADDRESS = Wr.SEND.field("wr.rdma.remote_addr", 40, 8);
    static final Field REMOTE_KEY = Wr.SEND.field("wr.rdma.rkey", 48, 4);
    static final Field ATOMIC_ADDRESS = Wr.SEND.field("wr.atomic.remote_addr", 40, 8);
    static final Field ATOMIC_OPERAND = Wr.SEND.field("wr.atomic.compare_add", 48, 8);
    static final Field ATOMIC_SWAP = Wr.SEND.field("wr.atomic.swap", 56, 8);
    static final Field ATOMIC_KEY = Wr.SEND.field("wr.atomic.rkey", 64, 4);
    static final Field UD_DESTINATION = Wr.SEND.field("wr.ud.ah", 40, 8);
    static final Field UD_QUEUE_PAIR = Wr.SEND.field("wr.ud.remote_qpn", 48, 4);
    static final Field UD_KEY = Wr.SEND.field("wr.ud.remote_qkey", 52, 4);
    static final Field XRC_QUEUE = Wr.SEND.field("qp_type.xrc.remote_srqn", 72, 4);

    static final int WRITE = constant("IBV_WR_RDMA_WRITE", 0);
    static final int WRITE_IMMEDIATE = constant("IBV_WR_RDMA_WRITE_WITH_IMM", 1);
    static final int SEND = constant("IBV_WR_SEND", 2);
    static final int SEND_IMMEDIATE = constant("IBV_WR_SEND_WITH_IMM", 3);
    static final int READ = constant("IBV_WR_RDMA_READ", 4);
    static final int COMPARE_AND_SWAP = constant("IBV_WR_ATOMIC_CMP_AND_SWP", 5);
    static final int FETCH_AND_ADD = constant("IBV_WR_ATOMIC_FETCH_AND_ADD", 6);

    static final int FENCE = constant("IBV_SEND_FENCE", 1);
    static final int SIGNALED = constant("IBV_SEND_SIGNALED", 2);
    static final int SOLICITED = constant("IBV_SEND_SOLICITED", 4);
    static final int INLINE = constant("IBV_SEND_INLINE", 8);

    private SendWr() {}
  }
}

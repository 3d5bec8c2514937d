package io.rrdma.verbs.ibv;

import static io.rrdma.verbs.ffi.Abi.constant;

import io.rrdma.verbs.ffi.Abi;
import io.rrdma.verbs.ffi.Field;
import io.rrdma.verbs.ffi.Struct;

/** The structs of {@code verbs.h} that make and change queues. */
final class QueueLayouts {
  private QueueLayouts() {}

  static final class Queue {
    static final Field CQ_ENTRIES = Abi.opaque("ibv_cq").field("cqe", 28, 4);
    static final Field QP_NUMBER = Abi.opaque("ibv_qp").field("qp_num", 52, 4);
    static final Field SRQ_CONTEXT = Abi.opaque("ibv_srq").field("srq_context", 8, 8);

    private Queue() {}
  }

  /** The extended struct, which starts with the plain one. */
  static final class QpInit {
    static final Struct STRUCT = Abi.struct("ibv_qp_init_attr_ex", 136);
    static final Field SEND_CQ = shared("send_cq", 8, 8);
    static final Field RECEIVE_CQ = shared("recv_cq", 16, 8);
    static final Field SRQ = shared("srq", 24, 8);
    static final Field SEND_DEPTH = shared("cap.max_send_wr", 32, 4);
    static final Field RECEIVE_DEPTH = shared("cap.max_recv_wr", 36, 4);
    static final Field SEND_SEGMENTS = shared("cap.max_send_sge", 40, 4);
    static final Field RECEIVE_SEGMENTS = shared("cap.max_recv_sge", 44, 4);
    static final Field INLINE = shared("cap.max_inline_data", 48, 4);
    static final Field TYPE = shared("qp_type", 52, 4);
    static final Field GIVEN = STRUCT.field("comp_mask", 60, 4);
    static final Field DOMAIN = STRUCT.field("pd", 64, 8);
    static final Field XRC_DOMAIN = STRUCT.field("xrcd", 72, 8);
    static final Field OPERATIONS = STRUCT.field("send_ops_flags", 128, 8);

    static final int DOMAIN_GIVEN = constant("IBV_QP_INIT_ATTR_PD", 1);
    static final int XRC_DOMAIN_GIVEN = constant("IBV_QP_INIT_ATTR_XRCD", 2);
    static final int OPERATIONS_GIVEN = constant("IBV_QP_INIT_ATTR_SEND_OPS_FLAGS", 64);

    static final int SENDS = operations(12, "SEND", "SEND_WITH_IMM");
    static final int WRITES = operations(3, "RDMA_WRITE", "RDMA_WRITE_WITH_IMM");
    static final int READS = operations(16, "RDMA_READ");
    static final int ATOMICS = operations(96, "ATOMIC_CMP_AND_SWP", "ATOMIC_FETCH_AND_ADD");
    static final int IMMEDIATES = operations(10, "SEND_WITH_IMM", "RDMA_WRITE_WITH_IMM");

    private QpInit() {}

    private static int operations(int bits, String... names) {
      return constant("IBV_QP_EX_WITH_" + String.join(" | IBV_QP_EX_WITH_", names), bits);
    }

    private static Field shared(String member, int offset, int size) {
      Abi.opaque("ibv_qp_init_attr").field(member, offset, size);
      return STRUCT.field(member, offset, size);
    }
  }

  /** The extended struct, which starts with the plain one. */
  static final class SrqInit {
    static final Struct STRUCT = Abi.struct("ibv_srq_init_attr_ex", 64);
    static final Field DEPTH = shared("attr.max_wr", 8);
    static final Field SEGMENTS = shared("attr.max_sge", 12);
    static final Field LIMIT = shared("attr.srq_limit", 16);
    static final Field GIVEN = STRUCT.field("comp_mask", 20, 4);
    static final Field TYPE = STRUCT.field("srq_type", 24, 4);
    static final Field DOMAIN = STRUCT.field("pd", 32, 8);
    static final Field XRC_DOMAIN = STRUCT.field("xrcd", 40, 8);
    static final Field CQ = STRUCT.field("cq", 48, 8);

    static final int XRC = constant("IBV_SRQT_XRC", 1);
    static final int LIMIT_GIVEN = constant("IBV_SRQ_LIMIT", 2);
    static final int XRC_GIVEN =
        constant(
            "IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD | IBV_SRQ_INIT_ATTR_XRCD"
                + " | IBV_SRQ_INIT_ATTR_CQ",
            15);

    private SrqInit() {}

    private static Field shared(String member, int offset) {
      Abi.opaque("ibv_srq_init_attr").field(member, offset, 4);
      return STRUCT.field(member, offset, 4);
    }
  }

  /** A member of {@code ibv_qp_attr}, and the bit that says that it is set. */
  record QpAttr(Field field, int bit) {
    static final Struct STRUCT = Abi.struct("ibv_qp_attr", 144);
    static final QpAttr STATE = of("qp_state", 0, 4, "STATE", 0);
    static final QpAttr MTU = of("path_mtu", 8, 4, "PATH_MTU", 8);
    static final QpAttr QUEUE_KEY = of("qkey", 16, 4, "QKEY", 6);
    static final QpAttr RECEIVE_PSN = of("rq_psn", 20, 4, "RQ_PSN", 12);
    static final QpAttr SEND_PSN = of("sq_psn", 24, 4, "SQ_PSN", 16);
    static final QpAttr PEER = of("dest_qp_num", 28, 4, "DEST_QPN", 20);
    static final QpAttr ACCESS = of("qp_access_flags", 32, 4, "ACCESS_FLAGS", 3);
    static final QpAttr VECTOR = of("ah_attr", 56, 32, "AV", 7);
    static final QpAttr PKEY_INDEX = of("pkey_index", 120, 2, "PKEY_INDEX", 4);
    static final QpAttr INITIATOR_DEPTH = of("max_rd_atomic", 126, 1, "MAX_QP_RD_ATOMIC", 13);
    static final QpAttr RESPONDER = of("max_dest_rd_atomic", 127, 1, "MAX_DEST_RD_ATOMIC", 17);
    static final QpAttr MIN_RNR_TIMER = of("min_rnr_timer", 128, 1, "MIN_RNR_TIMER", 15);
    static final QpAttr PORT = of("port_num", 129, 1, "PORT", 5);
    static final QpAttr TIMEOUT = of("timeout", 130, 1, "TIMEOUT", 9);
    static final QpAttr RETRIES = of("retry_cnt", 131, 1, "RETRY_CNT", 10);
    static final QpAttr RNR_RETRIES = of("rnr_retry", 132, 1, "RNR_RETRY", 11);

    private static QpAttr of(String member, int offset, int size, String name, int shift) {
      return new QpAttr(STRUCT.field(member, offset, size), constant("IBV_QP_" + name, 1 << shift));
    }

    /** Sets the member, and returns its bit. */
    int set(long attributes, long value) {
      field.set(attributes, value);
      return bit;
    }
  }

  static final class AhAttr {
    static final Struct STRUCT = Abi.struct("ibv_ah_attr", 32);
    static final Field GID_HIGH = STRUCT.field("grh.dgid.global.subnet_prefix", 0, 8);
    static final Field GID_LOW = STRUCT.field("grh.dgid.global.interface_id", 8, 8);
    static final Field FLOW_LABEL = STRUCT.field("grh.flow_label", 16, 4);
    static final Field SOURCE_GID_INDEX = STRUCT.field("grh.sgid_index", 20, 1);
    static final Field HOP_LIMIT = STRUCT.field("grh.hop_limit", 21, 1);
    static final Field TRAFFIC_CLASS = STRUCT.field("grh.traffic_class", 22, 1);
    static final Field LID = STRUCT.field("dlid", 24, 2);
    static final Field SERVICE_LEVEL = STRUCT.field("sl", 26, 1);
    static final Field IS_GLOBAL = STRUCT.field("is_global", 29, 1);
    static final Field PORT = STRUCT.field("port_num", 30, 1);

    private AhAttr() {}
  }
}

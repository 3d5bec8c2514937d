package io.rrdma.verbs.ibv;

import static io.rrdma.verbs.ffi.Abi.constant;

import io.rrdma.verbs.ffi.Abi;
import io.rrdma.verbs.ffi.Field;
import io.rrdma.verbs.ffi.Struct;

/** The structs of {@code verbs.h} that describe a device. */
final class DeviceLayouts {
  private DeviceLayouts() {}

  static final class Listed {
    private static final Struct STRUCT = Abi.opaque("ibv_device");
    static final Field TRANSPORT = STRUCT.field("transport_type", 20, 4);
    static final Field NAME = STRUCT.field("name", 24, 64);
    static final Field FILE = STRUCT.field("dev_name", 88, 64);
    static final int IWARP = constant("IBV_TRANSPORT_IWARP", 1);

    private Listed() {}
  }

  /** The calls that the header inlines end in these pointers, which differ by provider. */
  static final class Context {
    private static final Struct STRUCT = Abi.opaque("ibv_context");
    static final Field DEVICE = STRUCT.field("device", 0, 8);
    static final Field POLL_CQ = STRUCT.field("ops.poll_cq", 96, 8);
    static final Field REQ_NOTIFY_CQ = STRUCT.field("ops.req_notify_cq", 104, 8);
    static final Field POST_SRQ_RECV = STRUCT.field("ops.post_srq_recv", 168, 8);
    static final Field POST_SEND = STRUCT.field("ops.post_send", 208, 8);
    static final Field POST_RECV = STRUCT.field("ops.post_recv", 216, 8);
    static final Field ASYNC_FD = STRUCT.field("async_fd", 268, 4);
    static final Field CHANNEL_FD = Abi.opaque("ibv_comp_channel").field("fd", 8, 4);

    private Context() {}
  }

  static final class DeviceAttr {
    static final Struct STRUCT = Abi.struct("ibv_device_attr", 232);
    static final Field FIRMWARE = STRUCT.field("fw_ver", 0, 64);
    static final Field GUID = STRUCT.field("node_guid", 64, 8);
    static final Field MAX_MR_SIZE = STRUCT.field("max_mr_size", 80, 8);
    static final Field VENDOR = STRUCT.field("vendor_id", 96, 4);
    static final Field PART = STRUCT.field("vendor_part_id", 100, 4);
    static final Field MAX_QP = STRUCT.field("max_qp", 108, 4);
    static final Field MAX_QP_WR = STRUCT.field("max_qp_wr", 112, 4);
    static final Field FLAGS = STRUCT.field("device_cap_flags", 116, 4);
    static final Field MAX_SGE = STRUCT.field("max_sge", 120, 4);
    static final Field MAX_CQE = STRUCT.field("max_cqe", 132, 4);
    static final Field MAX_RD_ATOM = STRUCT.field("max_qp_rd_atom", 144, 4);
    static final Field MAX_INIT_RD_ATOM = STRUCT.field("max_qp_init_rd_atom", 156, 4);
    static final Field ATOMIC_CAP = STRUCT.field("atomic_cap", 164, 4);
    static final Field MAX_GROUPS = STRUCT.field("max_mcast_grp", 188, 4);
    static final Field MAX_AH = STRUCT.field("max_ah", 200, 4);
    static final Field MAX_SRQ = STRUCT.field("max_srq", 212, 4);
    static final Field PORTS = STRUCT.field("phys_port_cnt", 227, 1);
    static final int XRC = constant("IBV_DEVICE_XRC", 1 << 20);
    static final int ATOMIC_NONE = constant("IBV_ATOMIC_NONE", 0);

    private DeviceAttr() {}
  }

  /** The struct grows, but the exported {@code ibv_query_port} fills only its first release. */
  static final class PortAttr {
    private static final Struct STRUCT = Abi.opaque("ibv_port_attr");
    static final int ROOM = 128;
    static final Field STATE = STRUCT.field("state", 0, 4);
    static final Field ACTIVE_MTU = STRUCT.field("active_mtu", 8, 4);
    static final Field GID_TABLE_LENGTH = STRUCT.field("gid_tbl_len", 12, 4);
    static final Field MAX_MESSAGE = STRUCT.field("max_msg_sz", 20, 4);
    static final Field LID = STRUCT.field("lid", 34, 2);
    static final Field LINK_LAYER = STRUCT.field("link_layer", 46, 1);
    static final int ETHERNET = constant("IBV_LINK_LAYER_ETHERNET", 2);

    private PortAttr() {}
  }

  static final class GidAttr {
    static final Struct STRUCT = Abi.struct("ibv_gid_entry", 32);
    static final Field HIGH = STRUCT.field("gid.global.subnet_prefix", 0, 8);
    static final Field LOW = STRUCT.field("gid.global.interface_id", 8, 8);
    static final Field TYPE = STRUCT.field("gid_type", 24, 4);
    static final Field INTERFACE = STRUCT.field("ndev_ifindex", 28, 4);

    private GidAttr() {}
  }

  static final class AsyncEvent {
    static final Struct STRUCT = Abi.struct("ibv_async_event", 16);
    static final Field OBJECT = STRUCT.field("element.qp", 0, 8);
    static final Field PORT = STRUCT.field("element.port_num", 0, 4);
    static final Field TYPE = STRUCT.field("event_type", 8, 4);

    private AsyncEvent() {}
  }

  static final class Mr {
    private static final Struct STRUCT = Abi.opaque("ibv_mr");
    static final Field LOCAL_KEY = STRUCT.field("lkey", 36, 4);
    static final Field REMOTE_KEY = STRUCT.field("rkey", 40, 4);

    private Mr() {}
  }
}

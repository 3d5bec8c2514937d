package io.rrdma.cm.rdmacm;

import static io.rrdma.verbs.ffi.Abi.constant;

import io.rrdma.verbs.ffi.Abi;
import io.rrdma.verbs.ffi.Field;
import io.rrdma.verbs.ffi.Struct;

/** The structs and constants of {@code rdma_cma.h}. */
final class Layouts {
  private Layouts() {}

  static final class RawId {
    private static final Struct STRUCT = Abi.opaque("rdma_cm_id");
    static final Field CONTEXT = STRUCT.field("verbs", 0, 8);
    static final Field SOURCE = STRUCT.field("route.addr.src_storage", 32, 128);
    static final Field DESTINATION = STRUCT.field("route.addr.dst_storage", 160, 128);
    static final Field PEER_GID_HIGH =
        STRUCT.field("route.addr.addr.ibaddr.dgid.global.subnet_prefix", 304, 8);
    static final Field PEER_GID_LOW =
        STRUCT.field("route.addr.addr.ibaddr.dgid.global.interface_id", 312, 8);
    static final Field PORT = STRUCT.field("port_num", 348, 1);
    static final Field CHANNEL_FD = Abi.opaque("rdma_event_channel").field("fd", 0, 4);

    static final int PORT_SPACE_TCP = constant("RDMA_PS_TCP", 0x106);
    static final int OPTION_LEVEL = constant("RDMA_OPTION_ID", 0);
    static final int OPTION_TOS = constant("RDMA_OPTION_ID_TOS", 0);

    private RawId() {}
  }

  static final class Param {
    static final Struct STRUCT = Abi.struct("rdma_conn_param", 24);
    static final Field DATA = STRUCT.field("private_data", 0, 8);
    static final Field DATA_LENGTH = STRUCT.field("private_data_len", 8, 1);
    static final Field RESPONDER_RESOURCES = STRUCT.field("responder_resources", 9, 1);
    static final Field INITIATOR_DEPTH = STRUCT.field("initiator_depth", 10, 1);
    static final Field RETRIES = STRUCT.field("retry_count", 12, 1);
    static final Field RNR_RETRIES = STRUCT.field("rnr_retry_count", 13, 1);
    static final Field QUEUE_PAIR = STRUCT.field("qp_num", 16, 4);

    private Param() {}
  }

  static final class Event {
    private static final Struct STRUCT = Abi.opaque("rdma_cm_event");
    static final Field ID = STRUCT.field("id", 0, 8);
    static final Field LISTENER = STRUCT.field("listen_id", 8, 8);
    static final Field TYPE = STRUCT.field("event", 16, 4);
    static final Field STATUS = STRUCT.field("status", 20, 4);
    static final Field PARAM = STRUCT.field("param.conn", 24, 24);

    private Event() {}
  }

  /** {@code sockaddr_in} and {@code sockaddr_in6}, which start alike. */
  static final class Socket {
    static final Struct V6 = Abi.struct("sockaddr_in6", 28);
    private static final Struct V4 = Abi.opaque("sockaddr_in");
    static final Field FAMILY = V6.field("sin6_family", 0, 2);
    static final Field PORT = V6.field("sin6_port", 2, 2);
    static final Field V4_PORT = V4.field("sin_port", 2, 2);
    static final Field V4_ADDRESS = V4.field("sin_addr", 4, 4);
    static final Field V6_ADDRESS = V6.field("sin6_addr", 8, 16);
    static final Field V6_SCOPE = V6.field("sin6_scope_id", 24, 4);
    static final int AF_INET = constant("AF_INET", 2);
    static final int AF_INET6 = constant("AF_INET6", 10);

    private Socket() {}
  }
}

package io.rrdma.cm.rdmacm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.engine.Handshake;
import io.rrdma.verbs.ffi.Abi;
import io.rrdma.verbs.ffi.Field;
import io.rrdma.verbs.ffi.Struct;
import java.lang.foreign.Arena;
import java.util.Arrays;

/**
 * A copy of an {@code rdma_cm_event}.
 *
 * @param status a negative error number, or on InfiniBand and RoCE the reason for a rejection
 */
record ChannelEvent(Type type, int status, Handshake handshake) {
  enum Type {
    ADDR_RESOLVED(0),
    ADDR_ERROR(1),
    ROUTE_RESOLVED(2),
    ROUTE_ERROR(3),
    CONNECT_REQUEST(4),
    CONNECT_RESPONSE(5),
    CONNECT_ERROR(6),
    UNREACHABLE(7),
    REJECTED(8),
    ESTABLISHED(9),
    DISCONNECTED(10),
    DEVICE_REMOVAL(11),
    /** The hints that need no answer, and whatever later releases add. */
    OTHER(-1);

    private final int code;

    Type(int code) {
      this.code = code < 0 ? code : Abi.constant("RDMA_CM_EVENT_" + name(), code);
    }
  }

  private static final Struct EVENT = Abi.opaque("rdma_cm_event");
  static final Field ID = EVENT.field("id", 0, 8);
  static final Field LISTENER = EVENT.field("listen_id", 8, 8);
  private static final Field TYPE = EVENT.field("event", 16, 4);
  private static final Field STATUS = EVENT.field("status", 20, 4);
  private static final Field PARAM = EVENT.field("param.conn", 24, 24);

  private static final Struct PARAMETERS = Abi.struct("rdma_conn_param", 24);
  private static final Field DATA = PARAMETERS.field("private_data", 0, 8);
  private static final Field DATA_LENGTH = PARAMETERS.field("private_data_len", 8, 1);
  private static final Field RESPONDER_RESOURCES = PARAMETERS.field("responder_resources", 9, 1);
  private static final Field INITIATOR_DEPTH = PARAMETERS.field("initiator_depth", 10, 1);
  private static final Field RETRIES = PARAMETERS.field("retry_count", 12, 1);
  private static final Field RNR_RETRIES = PARAMETERS.field("rnr_retry_count", 13, 1);
  private static final Field SHARED_RECEIVES = PARAMETERS.field("srq", 14, 1);
  private static final Field QUEUE_PAIR = PARAMETERS.field("qp_num", 16, 4);

  static ChannelEvent copyOf(long raw) {
    int code = TYPE.getInt(raw);
    Type type =
        Arrays.stream(Type.values()).filter(t -> t.code == code).findAny().orElse(Type.OTHER);
    long param = PARAM.in(raw);
    long data = type == Type.OTHER ? 0 : DATA.get(param);
    return new ChannelEvent(
        type,
        STATUS.getInt(raw),
        new Handshake(
            data == 0 ? new byte[0] : Field.bytesAt(data, DATA_LENGTH.getInt(param)),
            INITIATOR_DEPTH.getInt(param),
            RESPONDER_RESOURCES.getInt(param),
            RETRIES.getInt(param),
            RNR_RETRIES.getInt(param)));
  }

  /** Writes the {@code rdma_conn_param} that the peer's event will hold. */
  static long write(Handshake handshake, QueuePair queuePair, Arena arena) {
    long raw = PARAMETERS.allocate(arena);
    DATA.set(raw, arena.allocateFrom(JAVA_BYTE, handshake.privateData()).address());
    DATA_LENGTH.set(raw, handshake.privateData().length);
    INITIATOR_DEPTH.set(raw, handshake.initiatorDepth());
    RESPONDER_RESOURCES.set(raw, handshake.responderResources());
    RETRIES.set(raw, handshake.retries());
    RNR_RETRIES.set(raw, handshake.rnrRetries());
    SHARED_RECEIVES.set(raw, queuePair.config().sharedReceives() == null ? 0 : 1);
    QUEUE_PAIR.set(raw, queuePair.number());
    return raw;
  }
}

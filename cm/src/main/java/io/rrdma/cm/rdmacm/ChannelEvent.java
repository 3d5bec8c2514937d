package io.rrdma.cm.rdmacm;

import io.rrdma.cm.rdmacm.Layouts.Event;
import io.rrdma.cm.rdmacm.Layouts.Param;
import io.rrdma.verbs.engine.Handshake;
import io.rrdma.verbs.ffi.Abi;
import io.rrdma.verbs.ffi.Field;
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

  static ChannelEvent copyOf(long raw) {
    int code = Event.TYPE.getInt(raw);
    Type type =
        Arrays.stream(Type.values()).filter(t -> t.code == code).findAny().orElse(Type.OTHER);
    long param = Event.PARAM.in(raw);
    long data = type == Type.OTHER ? 0 : Param.DATA.get(param);
    return new ChannelEvent(
        type,
        Event.STATUS.getInt(raw),
        new Handshake(
            data == 0 ? new byte[0] : Field.bytesAt(data, Param.DATA_LENGTH.getInt(param)),
            Param.INITIATOR_DEPTH.getInt(param),
            Param.RESPONDER_RESOURCES.getInt(param),
            Param.RETRIES.getInt(param),
            Param.RNR_RETRIES.getInt(param)));
  }
}

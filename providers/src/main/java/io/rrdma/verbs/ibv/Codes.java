package io.rrdma.verbs.ibv;

import io.rrdma.verbs.Completion.Kind;
import io.rrdma.verbs.Completion.Status;
import io.rrdma.verbs.DeviceEvent;
import io.rrdma.verbs.GidEntry;
import io.rrdma.verbs.MemoryAccess;
import io.rrdma.verbs.PortAttributes;
import io.rrdma.verbs.QueuePair.State;
import io.rrdma.verbs.ffi.Abi;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A C enum, and what each of its values is to us. */
final class Codes<T> {
  static final Codes<Status> STATUS =
      new Codes<Status>("IBV_WC_")
          .add("SUCCESS", 0, Status.SUCCESS)
          .add("LOC_LEN_ERR", 1, Status.LOCAL_LENGTH_ERROR)
          .add("LOC_QP_OP_ERR", 2, Status.LOCAL_OPERATION_ERROR)
          .add("LOC_PROT_ERR", 4, Status.LOCAL_PROTECTION_ERROR)
          .add("WR_FLUSH_ERR", 5, Status.FLUSHED)
          .add("BAD_RESP_ERR", 7, Status.BAD_RESPONSE)
          .add("LOC_ACCESS_ERR", 8, Status.LOCAL_ACCESS_ERROR)
          .add("REM_INV_REQ_ERR", 9, Status.REMOTE_INVALID_REQUEST)
          .add("REM_ACCESS_ERR", 10, Status.REMOTE_ACCESS_ERROR)
          .add("REM_OP_ERR", 11, Status.REMOTE_OPERATION_ERROR)
          .add("RETRY_EXC_ERR", 12, Status.RETRIES_EXCEEDED)
          .add("RNR_RETRY_EXC_ERR", 13, Status.RNR_RETRIES_EXCEEDED);

  static final Codes<Kind> KIND =
      new Codes<Kind>("IBV_WC_")
          .add("SEND", 0, Kind.SEND)
          .add("RDMA_WRITE", 1, Kind.WRITE)
          .add("RDMA_READ", 2, Kind.READ)
          .add("COMP_SWAP", 3, Kind.COMPARE_AND_SWAP)
          .add("FETCH_ADD", 4, Kind.FETCH_AND_ADD)
          .add("BIND_MW", 5, Kind.BIND)
          .add("RECV", 128, Kind.RECEIVE)
          .add("RECV_RDMA_WITH_IMM", 129, Kind.RECEIVE_WRITE_IMMEDIATE);

  /** A queue pair whose send queue drains or has failed can no longer send, as in ERROR. */
  static final Codes<State> QP_STATE =
      new Codes<State>("IBV_QPS_")
          .add("RESET", 0, State.RESET)
          .add("INIT", 1, State.INIT)
          .add("RTR", 2, State.READY_TO_RECEIVE)
          .add("RTS", 3, State.READY_TO_SEND)
          .add("ERR", 6, State.ERROR);

  static final Codes<PortAttributes.State> PORT_STATE =
      new Codes<PortAttributes.State>("IBV_PORT_")
          .add("DOWN", 1, PortAttributes.State.DOWN)
          .add("INIT", 2, PortAttributes.State.INIT)
          .add("ARMED", 3, PortAttributes.State.ARMED)
          .add("ACTIVE", 4, PortAttributes.State.ACTIVE)
          .add("ACTIVE_DEFER", 5, PortAttributes.State.ACTIVE);

  static final Codes<Integer> MTU =
      new Codes<Integer>("IBV_MTU_")
          .add("256", 1, 256)
          .add("512", 2, 512)
          .add("1024", 3, 1024)
          .add("2048", 4, 2048)
          .add("4096", 5, 4096);

  static final Codes<GidEntry.Type> GID_TYPE =
      new Codes<GidEntry.Type>("IBV_GID_TYPE_")
          .add("IB", 0, GidEntry.Type.INFINIBAND)
          .add("ROCE_V1", 1, GidEntry.Type.ROCE_V1)
          .add("ROCE_V2", 2, GidEntry.Type.ROCE_V2);

  static final Codes<DeviceEvent.Type> EVENT =
      new Codes<DeviceEvent.Type>("IBV_EVENT_")
          .add("CQ_ERR", 0, DeviceEvent.Type.CQ_ERROR)
          .add("QP_FATAL", 1, DeviceEvent.Type.QP_FATAL)
          .add("QP_REQ_ERR", 2, DeviceEvent.Type.QP_REQUEST_ERROR)
          .add("QP_ACCESS_ERR", 3, DeviceEvent.Type.QP_ACCESS_ERROR)
          .add("COMM_EST", 4, DeviceEvent.Type.COMMUNICATION_ESTABLISHED)
          .add("SQ_DRAINED", 5, DeviceEvent.Type.SEND_QUEUE_DRAINED)
          .add("PATH_MIG", 6, DeviceEvent.Type.PATH_MIGRATED)
          .add("PATH_MIG_ERR", 7, DeviceEvent.Type.PATH_MIGRATION_ERROR)
          .add("DEVICE_FATAL", 8, DeviceEvent.Type.DEVICE_FATAL)
          .add("PORT_ACTIVE", 9, DeviceEvent.Type.PORT_ACTIVE)
          .add("PORT_ERR", 10, DeviceEvent.Type.PORT_ERROR)
          .add("LID_CHANGE", 11, DeviceEvent.Type.LID_CHANGE)
          .add("PKEY_CHANGE", 12, DeviceEvent.Type.PKEY_CHANGE)
          .add("SM_CHANGE", 13, DeviceEvent.Type.SM_CHANGE)
          .add("SRQ_ERR", 14, DeviceEvent.Type.SRQ_ERROR)
          .add("SRQ_LIMIT_REACHED", 15, DeviceEvent.Type.SRQ_LIMIT_REACHED)
          .add("QP_LAST_WQE_REACHED", 16, DeviceEvent.Type.QP_LAST_WQE_REACHED)
          .add("CLIENT_REREGISTER", 17, DeviceEvent.Type.CLIENT_REREGISTER)
          .add("GID_CHANGE", 18, DeviceEvent.Type.GID_CHANGE);

  private static final Codes<MemoryAccess> ACCESS =
      new Codes<MemoryAccess>("IBV_ACCESS_")
          .add("LOCAL_WRITE", 1, MemoryAccess.LOCAL_WRITE)
          .add("REMOTE_WRITE", 2, MemoryAccess.REMOTE_WRITE)
          .add("REMOTE_READ", 4, MemoryAccess.REMOTE_READ)
          .add("REMOTE_ATOMIC", 8, MemoryAccess.REMOTE_ATOMIC);

  private final String prefix;
  private final List<@Nullable T> byCode = new ArrayList<>();

  private Codes(String prefix) {
    this.prefix = prefix;
  }

  /** The flags of the rights, and of no hint. */
  static int accessFlags(Set<MemoryAccess> access) {
    return access.stream().mapToInt(ACCESS::encode).filter(flag -> flag > 0).sum();
  }

  /** Null for a code that we have no word for. */
  @Nullable T decode(int code) {
    return code >= 0 && code < byCode.size() ? byCode.get(code) : null;
  }

  T decode(int code, T unknown) {
    T value = decode(code);
    return value == null ? unknown : value;
  }

  /** -1 for a value that has no code. */
  int encode(T value) {
    return byCode.indexOf(value);
  }

  private Codes<T> add(String name, int code, T value) {
    while (byCode.size() <= code) {
      byCode.add(null);
    }
    byCode.set(Abi.constant(prefix + name, code), value);
    return this;
  }
}

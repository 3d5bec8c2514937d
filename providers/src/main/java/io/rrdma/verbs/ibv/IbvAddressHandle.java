package io.rrdma.verbs.ibv;

import static io.rrdma.verbs.ibv.Arguments.inRange;

import io.rrdma.verbs.AddressHandle;
import io.rrdma.verbs.AddressVector;
import io.rrdma.verbs.Gid;
import io.rrdma.verbs.PortAttributes.LinkLayer;
import io.rrdma.verbs.ffi.Abi;
import io.rrdma.verbs.ffi.Field;
import io.rrdma.verbs.ffi.Gate;
import io.rrdma.verbs.ffi.Handle;
import io.rrdma.verbs.ffi.Result;
import io.rrdma.verbs.ffi.Struct;
import java.lang.foreign.Arena;
import java.util.List;

/**
 * An {@code ibv_ah}. Providers follow its pointer while they post. Any queue pair may be doing so,
 * so closing first hides the pointer, and then waits for the posts that are under way.
 */
final class IbvAddressHandle implements AddressHandle {
  private static final Struct STRUCT = Abi.struct("ibv_ah_attr", 32);
  private static final Field GID = STRUCT.field("grh.dgid", 0, 16);
  private static final Field FLOW_LABEL = STRUCT.field("grh.flow_label", 16, 4);
  private static final Field SOURCE_GID_INDEX = STRUCT.field("grh.sgid_index", 20, 1);
  private static final Field HOP_LIMIT = STRUCT.field("grh.hop_limit", 21, 1);
  static final Field TRAFFIC_CLASS = STRUCT.field("grh.traffic_class", 22, 1);
  private static final Field LID = STRUCT.field("dlid", 24, 2);
  private static final Field SERVICE_LEVEL = STRUCT.field("sl", 26, 1);
  private static final Field IS_GLOBAL = STRUCT.field("is_global", 29, 1);
  private static final Field PORT = STRUCT.field("port_num", 30, 1);

  final IbvContext context;
  private final AddressVector destination;
  private final Handle handle;
  private volatile long address;

  IbvAddressHandle(IbvContext context, Handle domain, AddressVector destination) {
    this.context = context;
    this.destination = destination;
    try (Arena arena = Arena.ofConfined()) {
      long raw = STRUCT.allocate(arena);
      encode(destination, context, raw);
      handle =
          Handle.create(
              "address handle",
              List.of(domain),
              () ->
                  address =
                      Verbs.call("ibv_create_ah", domain.address(), raw)
                          .pointer("create an address handle for " + destination),
              this::destroy);
    }
  }

  @Override
  public AddressVector destination() {
    return destination;
  }

  @Override
  public void close() {
    handle.close();
  }

  /** Good while the caller is in a datagram queue pair's send gate. 0 once closed. */
  long address() {
    return address;
  }

  /** Writes an {@code ibv_ah_attr}. */
  static void encode(AddressVector vector, IbvContext context, long raw) {
    PORT.set(raw, context.checkPort(vector.port()));
    // A switch drops such packets, so the mistake would show only as a time-out.
    if (vector.lid() == 0
        && context.device.port(vector.port()).linkLayer() == LinkLayer.INFINIBAND) {
      throw Arguments.invalid(
          "Port %d of %s is InfiniBand, which needs the peer's LID: use AddressVector.withLid"
              .formatted(vector.port(), context));
    }
    LID.set(raw, inRange("LID", vector.lid(), 0, 0xffff));
    SERVICE_LEVEL.set(raw, inRange("service level", vector.serviceLevel(), 0, 15));
    Gid gid = vector.gid();
    if (gid != null) {
      IS_GLOBAL.set(raw, 1);
      GID.setGid(raw, gid);
      SOURCE_GID_INDEX.set(raw, inRange("GID index", vector.sourceGidIndex(), 0, 255));
      HOP_LIMIT.set(raw, inRange("hop limit", vector.hopLimit(), 0, 255));
      TRAFFIC_CLASS.set(raw, inRange("traffic class", vector.trafficClass(), 0, 255));
      FLOW_LABEL.set(raw, inRange("flow label", vector.flowLabel(), 0, 0xfffff));
    }
  }

  private Result destroy(long raw) {
    address = 0;
    context.datagramGates.forEach(Gate::awaitLeaving);
    return Verbs.call("ibv_destroy_ah", raw);
  }
}

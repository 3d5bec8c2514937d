package io.rrdma.verbs.ibv;

import static io.rrdma.verbs.ffi.Abi.constant;

import io.rrdma.verbs.Capability;
import io.rrdma.verbs.DeviceAttributes;
import io.rrdma.verbs.GidEntry;
import io.rrdma.verbs.PortAttributes;
import io.rrdma.verbs.PortAttributes.LinkLayer;
import io.rrdma.verbs.ffi.Abi;
import io.rrdma.verbs.ffi.Field;
import io.rrdma.verbs.ffi.Struct;
import java.lang.foreign.Arena;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/** Asks an open context about its device, ports and GIDs. */
final class DeviceQueries {
  record Description(DeviceAttributes attributes, Set<Capability> capabilities) {}

  private static final Struct DEVICE = Abi.struct("ibv_device_attr", 232);
  private static final Field FIRMWARE = DEVICE.field("fw_ver", 0, 64);
  private static final Field GUID = DEVICE.field("node_guid", 64, 8);
  private static final Field MAX_MR_SIZE = DEVICE.field("max_mr_size", 80, 8);
  private static final Field VENDOR = DEVICE.field("vendor_id", 96, 4);
  private static final Field PART = DEVICE.field("vendor_part_id", 100, 4);
  private static final Field MAX_QP = DEVICE.field("max_qp", 108, 4);
  private static final Field MAX_QP_WR = DEVICE.field("max_qp_wr", 112, 4);
  private static final Field FLAGS = DEVICE.field("device_cap_flags", 116, 4);
  private static final Field MAX_SGE = DEVICE.field("max_sge", 120, 4);
  private static final Field MAX_CQE = DEVICE.field("max_cqe", 132, 4);
  private static final Field MAX_RD_ATOM = DEVICE.field("max_qp_rd_atom", 144, 4);
  private static final Field MAX_INIT_RD_ATOM = DEVICE.field("max_qp_init_rd_atom", 156, 4);
  private static final Field ATOMIC_CAP = DEVICE.field("atomic_cap", 164, 4);
  private static final Field MAX_GROUPS = DEVICE.field("max_mcast_grp", 188, 4);
  private static final Field MAX_AH = DEVICE.field("max_ah", 200, 4);
  private static final Field MAX_SRQ = DEVICE.field("max_srq", 212, 4);
  private static final Field PORTS = DEVICE.field("phys_port_cnt", 227, 1);
  private static final int XRC = constant("IBV_DEVICE_XRC", 1 << 20);
  private static final int WINDOWS =
      constant("IBV_DEVICE_MEM_WINDOW_TYPE_2A | IBV_DEVICE_MEM_WINDOW_TYPE_2B", 3 << 23);
  private static final int ATOMIC_NONE = constant("IBV_ATOMIC_NONE", 0);

  /** The struct grows, but the exported {@code ibv_query_port} fills only its first release. */
  private static final Struct PORT = Abi.opaque("ibv_port_attr");

  private static final int PORT_ROOM = 128;
  private static final Field STATE = PORT.field("state", 0, 4);
  private static final Field ACTIVE_MTU = PORT.field("active_mtu", 8, 4);
  private static final Field GID_TABLE_LENGTH = PORT.field("gid_tbl_len", 12, 4);
  private static final Field MAX_MESSAGE = PORT.field("max_msg_sz", 20, 4);
  private static final Field LID = PORT.field("lid", 34, 2);
  private static final Field LINK_LAYER = PORT.field("link_layer", 46, 1);
  private static final int ETHERNET = constant("IBV_LINK_LAYER_ETHERNET", 2);

  private static final Field TRANSPORT = Abi.opaque("ibv_device").field("transport_type", 20, 4);
  private static final int IWARP = constant("IBV_TRANSPORT_IWARP", 1);

  /** For a port that names no limit. No device refuses a longer request before it runs. */
  private static final long USUAL_MAX_MESSAGE = 1 << 30;

  /** Against the standard, it checks a shared queue's buffers in the queue pair's domain. */
  private static final int SOFT_ROCE = 0xFFFFFF;

  private DeviceQueries() {}

  static Description describe(long context, long device, String name) {
    try (Arena arena = Arena.ofConfined()) {
      long raw = DEVICE.allocate(arena);
      Verbs.call("ibv_query_device", context, raw).check("query the device " + name);
      boolean iwarp = TRANSPORT.getInt(device) == IWARP;
      long maxRegion = MAX_MR_SIZE.get(raw);
      long maxMessage = Integer.toUnsignedLong(MAX_MESSAGE.getInt(queryPort(context, 1, arena)));
      DeviceAttributes attributes =
          new DeviceAttributes(
              GUID.getBigEndian(raw),
              iwarp,
              FIRMWARE.getText(raw),
              VENDOR.getInt(raw),
              PART.getInt(raw),
              Math.max(1, PORTS.getInt(raw)),
              maxRegion <= 0 ? Long.MAX_VALUE : maxRegion,
              maxMessage == 0 ? USUAL_MAX_MESSAGE : maxMessage,
              limit(MAX_QP, raw),
              limit(MAX_QP_WR, raw),
              limit(MAX_SGE, raw),
              limit(MAX_CQE, raw),
              MAX_INIT_RD_ATOM.getInt(raw),
              MAX_RD_ATOM.getInt(raw));
      return new Description(attributes, capabilities(context, device, raw, iwarp));
    }
  }

  static PortAttributes port(long context, int number) {
    try (Arena arena = Arena.ofConfined()) {
      long raw = queryPort(context, number, arena);
      boolean ethernet = LINK_LAYER.getInt(raw) == ETHERNET;
      return new PortAttributes(
          number,
          Codes.PORT_STATE.decode(STATE.getInt(raw), PortAttributes.State.DOWN),
          ethernet ? LinkLayer.ETHERNET : LinkLayer.INFINIBAND,
          Codes.MTU.decode(ACTIVE_MTU.getInt(raw), 0),
          LID.getInt(raw));
    }
  }

  static List<GidEntry> gids(long context, int port) {
    try (Arena arena = Arena.ofConfined()) {
      long raw = queryPort(context, port, arena);
      return new GidTable(context, port, LINK_LAYER.getInt(raw) == ETHERNET)
          .read(GID_TABLE_LENGTH.getInt(raw));
    }
  }

  /** A limit that cannot be 0 is unknown if it is, and then the device decides as it is asked. */
  private static int limit(Field field, long raw) {
    int value = field.getInt(raw);
    return value > 0 ? value : Integer.MAX_VALUE;
  }

  private static Set<Capability> capabilities(long context, long device, long raw, boolean iwarp) {
    Set<Capability> found = EnumSet.noneOf(Capability.class);
    if (!iwarp) {
      found.add(Capability.IMMEDIATE_DATA);
      found.add(Capability.MANUAL_CONNECTION);
    }
    if (ATOMIC_CAP.getInt(raw) != ATOMIC_NONE) {
      found.add(Capability.ATOMICS);
    }
    if (!iwarp && MAX_AH.getInt(raw) > 0) {
      found.add(Capability.DATAGRAMS);
      if (MAX_GROUPS.getInt(raw) > 0) {
        found.add(Capability.MULTICAST);
      }
    }
    if (MAX_SRQ.getInt(raw) > 0) {
      found.add(Capability.SHARED_RECEIVE_QUEUES);
      if (VENDOR.getInt(raw) != SOFT_ROCE) {
        found.add(Capability.CROSS_DOMAIN_RECEIVES);
      } else if (!iwarp && (FLAGS.getInt(raw) & WINDOWS) != 0 && IbvMemoryWindow.areIn(context)) {
        found.add(Capability.NESTED_DOMAINS); // Only where a shared queue is of no use without.
      }
    }
    if ((FLAGS.getInt(raw) & XRC) != 0 && ExtendedCall.OPEN_XRCD.isIn(context)) {
      found.add(Capability.XRC);
    }
    if (Hns.hasPool(device)) {
      found.add(Capability.CONTEXT_POOL);
    }
    return found;
  }

  private static long queryPort(long context, int number, Arena arena) {
    long raw = arena.allocate(PORT_ROOM, Long.BYTES).address();
    Verbs.call("ibv_query_port", context, number, raw).check("query port " + number);
    return raw;
  }
}

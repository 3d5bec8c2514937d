package io.rrdma.verbs.ibv;

import io.rrdma.verbs.Capability;
import io.rrdma.verbs.DeviceAttributes;
import io.rrdma.verbs.Gid;
import io.rrdma.verbs.GidEntry;
import io.rrdma.verbs.PortAttributes;
import io.rrdma.verbs.PortAttributes.LinkLayer;
import io.rrdma.verbs.ffi.Abi;
import io.rrdma.verbs.ffi.Errno;
import io.rrdma.verbs.ffi.Field;
import io.rrdma.verbs.ffi.Library;
import io.rrdma.verbs.ibv.DeviceLayouts.Context;
import io.rrdma.verbs.ibv.DeviceLayouts.DeviceAttr;
import io.rrdma.verbs.ibv.DeviceLayouts.GidAttr;
import io.rrdma.verbs.ibv.DeviceLayouts.Listed;
import io.rrdma.verbs.ibv.DeviceLayouts.PortAttr;
import java.lang.foreign.Arena;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/** Asks an open context about its device, ports and GIDs. */
final class DeviceQueries {
  record Description(DeviceAttributes attributes, Set<Capability> capabilities) {}

  private static final int IF_NAMESIZE = Abi.constant("IF_NAMESIZE", 16);

  private DeviceQueries() {}

  static Description describe(long context, String name) {
    try (Arena arena = Arena.ofConfined()) {
      long raw = DeviceAttr.STRUCT.allocate(arena);
      Verbs.call("ibv_query_device", context, raw).check("query the device " + name);
      boolean iwarp = Listed.TRANSPORT.getInt(Context.DEVICE.get(context)) == Listed.IWARP;
      long maxRegion = DeviceAttr.MAX_MR_SIZE.get(raw);
      long maxMessage =
          Integer.toUnsignedLong(PortAttr.MAX_MESSAGE.getInt(queryPort(context, 1, arena)));
      DeviceAttributes attributes =
          new DeviceAttributes(
              DeviceAttr.GUID.getBigEndian(raw),
              iwarp,
              DeviceAttr.FIRMWARE.getText(raw),
              DeviceAttr.VENDOR.getInt(raw),
              DeviceAttr.PART.getInt(raw),
              DeviceAttr.PORTS.getInt(raw),
              maxRegion < 0 ? Long.MAX_VALUE : maxRegion,
              maxMessage,
              DeviceAttr.MAX_QP.getInt(raw),
              DeviceAttr.MAX_QP_WR.getInt(raw),
              DeviceAttr.MAX_SGE.getInt(raw),
              DeviceAttr.MAX_CQE.getInt(raw),
              DeviceAttr.MAX_INIT_RD_ATOM.getInt(raw),
              DeviceAttr.MAX_RD_ATOM.getInt(raw));
      return new Description(attributes, capabilities(context, raw, iwarp));
    }
  }

  static PortAttributes port(long context, int number) {
    try (Arena arena = Arena.ofConfined()) {
      long raw = queryPort(context, number, arena);
      boolean ethernet = PortAttr.LINK_LAYER.getInt(raw) == PortAttr.ETHERNET;
      return new PortAttributes(
          number,
          Codes.PORT_STATE.decode(PortAttr.STATE.getInt(raw), PortAttributes.State.DOWN),
          ethernet ? LinkLayer.ETHERNET : LinkLayer.INFINIBAND,
          Codes.MTU.decode(PortAttr.ACTIVE_MTU.getInt(raw), 0),
          PortAttr.LID.getInt(raw));
    }
  }

  static List<GidEntry> gids(long context, int port) {
    List<GidEntry> entries = new ArrayList<>();
    try (Arena arena = Arena.ofConfined()) {
      int length = PortAttr.GID_TABLE_LENGTH.getInt(queryPort(context, port, arena));
      long raw = GidAttr.STRUCT.allocate(arena);
      for (int index = 0; index < length; index++) {
        int error =
            Verbs.call("_ibv_query_gid_ex", context, port, index, raw, 0, GidAttr.STRUCT.bytes())
                .error();
        if (error == Errno.ENODATA) {
          continue; // Tables have holes.
        }
        if (error != 0) {
          throw Errno.failure("query GID " + index + " of port " + port, error);
        }
        entries.add(
            new GidEntry(
                index,
                new Gid(GidAttr.HIGH.getBigEndian(raw), GidAttr.LOW.getBigEndian(raw)),
                Codes.GID_TYPE.decode(GidAttr.TYPE.getInt(raw), GidEntry.Type.INFINIBAND),
                interfaceName(GidAttr.INTERFACE.getInt(raw), arena)));
      }
    }
    return List.copyOf(entries);
  }

  private static Set<Capability> capabilities(long context, long raw, boolean iwarp) {
    Set<Capability> found = EnumSet.noneOf(Capability.class);
    if (!iwarp) {
      found.add(Capability.IMMEDIATE_DATA);
      found.add(Capability.MANUAL_CONNECTION);
      found.add(Capability.SOLICITED_EVENTS);
    }
    if (DeviceAttr.ATOMIC_CAP.getInt(raw) != DeviceAttr.ATOMIC_NONE) {
      found.add(Capability.ATOMICS);
    }
    if (!iwarp && DeviceAttr.MAX_AH.getInt(raw) > 0) {
      found.add(Capability.DATAGRAMS);
      if (DeviceAttr.MAX_GROUPS.getInt(raw) > 0) {
        found.add(Capability.MULTICAST);
      }
    }
    if (DeviceAttr.MAX_SRQ.getInt(raw) > 0) {
      found.add(Capability.SHARED_RECEIVE_QUEUES);
    }
    if ((DeviceAttr.FLAGS.getInt(raw) & DeviceAttr.XRC) != 0
        && ExtendedCall.OPEN_XRCD.isIn(context)) {
      found.add(Capability.XRC);
    }
    if (Hns.hasPool(Context.DEVICE.get(context))) {
      found.add(Capability.CONTEXT_POOL);
    }
    return found;
  }

  private static long queryPort(long context, int number, Arena arena) {
    long raw = arena.allocate(PortAttr.ROOM, Long.BYTES).address();
    Verbs.call("ibv_query_port", context, number, raw).check("query port " + number);
    return raw;
  }

  private static String interfaceName(int index, Arena arena) {
    long name =
        Library.C.call("if_indextoname", index, arena.allocate(IF_NAMESIZE).address()).value();
    return name == 0 ? "" : Field.textAt(name);
  }
}

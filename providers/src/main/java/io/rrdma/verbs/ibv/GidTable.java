package io.rrdma.verbs.ibv;

import io.rrdma.verbs.Gid;
import io.rrdma.verbs.GidEntry;
import io.rrdma.verbs.ffi.Abi;
import io.rrdma.verbs.ffi.Errno;
import io.rrdma.verbs.ffi.Field;
import io.rrdma.verbs.ffi.Library;
import io.rrdma.verbs.ffi.Struct;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads a port's GIDs. Before rdma-core 32 their types and interfaces are only in sysfs. */
record GidTable(long context, int port, boolean ethernet) {
  private static final String QUERY = "_ibv_query_gid_ex";
  private static final Struct ENTRY = Abi.struct("ibv_gid_entry", 32);
  private static final Field GID = ENTRY.field("gid", 0, 16);
  private static final Field TYPE = ENTRY.field("gid_type", 24, 4);
  private static final Field INTERFACE = ENTRY.field("ndev_ifindex", 28, 4);
  private static final Field SYSFS = Abi.opaque("ibv_device").field("ibdev_path", 408, 256);
  private static final int IF_NAMESIZE = Abi.constant("IF_NAMESIZE", 16);

  List<GidEntry> read(int length) {
    boolean extended = Verbs.LIBRARY.has(QUERY);
    List<GidEntry> entries = new ArrayList<>();
    try (Arena arena = Arena.ofConfined()) {
      long raw = ENTRY.allocate(arena);
      for (int index = 0; index < length; index++) {
        GidEntry entry = extended ? query(index, raw, arena) : queryPlainly(index, raw);
        if (entry != null && isInUse(entry.gid())) {
          entries.add(entry);
        }
      }
    }
    return List.copyOf(entries);
  }

  /** A hole is all zeros, or on InfiniBand the subnet's prefix with no GUID. */
  private boolean isInUse(Gid gid) {
    return gid.low() != 0 || (ethernet && gid.high() != 0);
  }

  private @Nullable GidEntry query(int index, long raw, Arena arena) {
    int error = Verbs.call(QUERY, context, port, index, raw, 0, ENTRY.bytes()).error();
    if (error == Errno.ENODATA) {
      return null;
    }
    if (error != 0) {
      throw Errno.failure("query GID " + index + " of port " + port, error);
    }
    long room = arena.allocate(IF_NAMESIZE).address();
    long name = Library.C.call("if_indextoname", INTERFACE.getInt(raw), room).value();
    return new GidEntry(
        index,
        GID.getGid(raw),
        Codes.GID_TYPE.decode(TYPE.getInt(raw), GidEntry.Type.INFINIBAND),
        name == 0 ? "" : Field.textAt(name));
  }

  private @Nullable GidEntry queryPlainly(int index, long raw) {
    // Some kernels refuse to read a hole.
    if (Verbs.call("ibv_query_gid", context, port, index, GID.in(raw)).error() != 0
        || !isInUse(GID.getGid(raw))) {
      return null;
    }
    GidEntry.Type roce =
        attribute("types", index).equals("RoCE v2") ? GidEntry.Type.ROCE_V2 : GidEntry.Type.ROCE_V1;
    return new GidEntry(
        index,
        GID.getGid(raw),
        ethernet ? roce : GidEntry.Type.INFINIBAND,
        attribute("ndevs", index));
  }

  private String attribute(String kind, int index) {
    String device = SYSFS.getText(IbvContext.DEVICE.get(context));
    try {
      return Files.readString(
              Path.of(device + "/ports/" + port + "/gid_attrs/" + kind + "/" + index))
          .strip();
    } catch (IOException _) {
      return ""; // InfiniBand's entries have neither.
    }
  }
}

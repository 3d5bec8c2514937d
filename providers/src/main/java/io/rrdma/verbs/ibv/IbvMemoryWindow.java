package io.rrdma.verbs.ibv;

import static io.rrdma.verbs.ffi.Abi.constant;

import io.rrdma.verbs.MemoryAccess;
import io.rrdma.verbs.MemoryRegion;
import io.rrdma.verbs.ffi.Abi;
import io.rrdma.verbs.ffi.Field;
import io.rrdma.verbs.ffi.Gate;
import io.rrdma.verbs.ffi.Handle;
import io.rrdma.verbs.ffi.Library;
import io.rrdma.verbs.ffi.Result;
import io.rrdma.verbs.ibv.WorkLayouts.SendWr;
import io.rrdma.verbs.ibv.WorkLayouts.Wr;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/**
 * An {@code ibv_mw} of type 2, whose key works only on the queue pair that binds it. It lies on a
 * region of its own with no remote rights, since Soft-RoCE checks the region's bounds alone.
 */
final class IbvMemoryWindow implements MemoryRegion {
  static final Set<MemoryAccess> RIGHTS =
      Set.of(MemoryAccess.REMOTE_READ, MemoryAccess.REMOTE_WRITE, MemoryAccess.REMOTE_ATOMIC);

  private static final Field ALLOCATE = IbvContext.STRUCT.field("ops.alloc_mw", 64, 8);
  private static final Field FREE = IbvContext.STRUCT.field("ops.dealloc_mw", 80, 8);
  private static final Field KEY = Abi.opaque("ibv_mw").field("rkey", 16, 4);
  private static final int TYPE_2 = constant("IBV_MW_TYPE_2", 2);

  private static final int BIND = constant("IBV_WR_BIND_MW", 8);
  private static final Field WINDOW = Wr.SEND.field("bind_mw.mw", 80, 8);
  private static final Field NEW_KEY = Wr.SEND.field("bind_mw.rkey", 88, 4);
  private static final Field REGION = Wr.SEND.field("bind_mw.bind_info.mr", 96, 8);
  private static final Field ADDRESS = Wr.SEND.field("bind_mw.bind_info.addr", 104, 8);
  private static final Field LENGTH = Wr.SEND.field("bind_mw.bind_info.length", 112, 8);
  private static final Field ACCESS = Wr.SEND.field("bind_mw.bind_info.mw_access_flags", 120, 4);

  private final IbvContext context;
  private final Handle domain;
  private final IbvMemoryRegion region;
  private final Handle handle;
  private final int rights;
  private final int key;
  private volatile boolean bound;

  /** Takes over the region, which must allow windows. */
  IbvMemoryWindow(
      IbvContext context, Handle domain, IbvMemoryRegion region, Set<MemoryAccess> access) {
    this.context = context;
    this.domain = domain;
    this.region = region;
    Set<MemoryAccess> remote = EnumSet.copyOf(RIGHTS);
    remote.retainAll(access);
    rights = Codes.accessFlags(remote);
    try {
      long free = FREE.get(context.address());
      handle =
          Handle.create(
              "memory window",
              List.of(region.handle),
              () ->
                  Library.callAt(ALLOCATE.get(context.address()), domain.address(), TYPE_2)
                      .pointer("allocate a memory window on " + context),
              window -> Library.callAt(free, window));
    } catch (RuntimeException e) {
      region.close();
      throw e;
    }
    int unbound = handle.call(KEY::getInt);
    key = (unbound & ~0xff) | ((unbound + 1) & 0xff); // A bind chooses the low byte.
  }

  static boolean areIn(long context) {
    return ALLOCATE.get(context) != 0 && FREE.get(context) != 0;
  }

  @Override
  public MemorySegment memory() {
    return region.memory();
  }

  @Override
  public long address() {
    return region.address();
  }

  @Override
  public int localKey() {
    return region.localKey();
  }

  @Override
  public int remoteKey() {
    return key;
  }

  @Override
  public boolean needsBinding() {
    return !bound;
  }

  @Override
  public void close() {
    handle.close();
    region.close();
  }

  /** Posts the bind. From then on the queue pair cannot be destroyed before this window. */
  void bind(long id, Handle queuePair, Handle itsDomain, Gate sends) {
    handle.run(
        window -> {
          if (bound || !domain.equals(itsDomain)) {
            throw notBindable();
          }
          handle.dependOn(queuePair);
          int error = post(id, window, queuePair.address(), sends).error();
          if (error != 0) {
            throw ChainPoster.failure("send queue", error, 0);
          }
          bound = true;
        });
  }

  static RuntimeException notBindable() {
    return Arguments.invalid("Bind a region that needs it, once, to a queue pair of its domain");
  }

  private Result post(long id, long window, long queuePair, Gate sends) {
    try (Arena arena = Arena.ofConfined()) {
      long raw = Wr.SEND.allocate(arena);
      Wr.ID.set(raw, id);
      SendWr.OPCODE.set(raw, BIND);
      SendWr.FLAGS.set(raw, SendWr.SIGNALED);
      WINDOW.set(raw, window);
      NEW_KEY.set(raw, key);
      REGION.set(raw, region.handle.address());
      ADDRESS.set(raw, address());
      LENGTH.set(raw, memory().byteSize());
      ACCESS.set(raw, rights);
      long function = ChainPoster.Target.SENDS.post().get(context.address());
      long blame = arena.allocate(Long.BYTES, Long.BYTES).address();
      sends.enter();
      try {
        return Library.callAt(function, queuePair, raw, blame);
      } finally {
        sends.leave();
      }
    }
  }
}

package io.rrdma.verbs.ibv;

import io.rrdma.verbs.ContextPool;
import io.rrdma.verbs.ffi.Field;
import io.rrdma.verbs.ffi.Library;
import io.rrdma.verbs.ffi.Result;
import java.lang.foreign.Arena;

/**
 * libhns' dynamic context attachment. It is not in upstream rdma-core, so these layouts are those
 * of HiSilicon's {@code hnsdv.h} that declares both calls, and no installed header checks them.
 */
final class Hns {
  private static final Library LIBRARY =
      new Library("libhns.so.1", "ibverbs-providers", "libibverbs");

  /** More than either struct takes, since both have grown. */
  private static final int ROOM = 128;

  // hnsdv_context_attr
  private static final Field FLAGS = new Field(0, 8);
  private static final Field GIVEN = new Field(8, 8);
  private static final Field UNIT = new Field(20, 4);
  private static final Field MAX = new Field(24, 8);
  private static final Field MIN = new Field(32, 8);
  private static final int DCA = 1;
  private static final int UNIT_GIVEN = 2;
  private static final int MAX_GIVEN = 4;
  private static final int MIN_GIVEN = 8;

  // hnsdv_qp_init_attr
  private static final Field QP_GIVEN = new Field(0, 8);
  private static final Field QP_FLAGS = new Field(8, 4);
  private static final int QP_FLAGS_GIVEN = 1;
  private static final int QP_DCA = 1;

  private Hns() {}

  static boolean hasPool(long device) {
    return LIBRARY.has("hnsdv_open_device")
        && LIBRARY.has("hnsdv_create_qp")
        && (byte) LIBRARY.call("hnsdv_is_supported", device).value() != 0;
  }

  static Result open(long device, ContextPool pool) {
    try (Arena arena = Arena.ofConfined()) {
      long raw = arena.allocate(ROOM, Long.BYTES).address();
      FLAGS.set(raw, DCA);
      UNIT.set(raw, pool.unitBytes());
      MAX.set(raw, pool.maxBytes());
      MIN.set(raw, pool.minBytes());
      GIVEN.set(
          raw,
          UNIT_GIVEN
              | (pool.maxBytes() == Long.MAX_VALUE ? 0 : MAX_GIVEN)
              | (pool.minBytes() == Long.MAX_VALUE ? 0 : MIN_GIVEN));
      return LIBRARY.call("hnsdv_open_device", device, raw);
    }
  }

  static Result createPooledQueuePair(long context, long init) {
    try (Arena arena = Arena.ofConfined()) {
      long raw = arena.allocate(ROOM, Long.BYTES).address();
      QP_GIVEN.set(raw, QP_FLAGS_GIVEN);
      QP_FLAGS.set(raw, QP_DCA);
      return LIBRARY.call("hnsdv_create_qp", context, init, raw);
    }
  }
}

package io.rrdma.verbs.ibv;

import io.rrdma.verbs.ffi.Abi;
import io.rrdma.verbs.ffi.Errno;
import io.rrdma.verbs.ffi.Field;
import io.rrdma.verbs.ffi.Library;
import io.rrdma.verbs.ffi.Result;

/**
 * A call in {@code verbs_context}, the table that lies in front of a context. The table grows
 * toward lower addresses, so a slot's distance from the context is the same in every release.
 */
enum ExtendedCall {
  CLOSE_XRCD("close_xrcd", 24),
  OPEN_XRCD("open_xrcd", 32),
  CREATE_SRQ("create_srq_ex", 40),
  GET_SRQ_NUMBER("get_srq_num", 48),
  CREATE_QP("create_qp_ex", 56),
  OPEN_QP("open_qp", 64),
  ALLOCATE_PARENT_DOMAIN("alloc_parent_domain", 208);

  private static final Field ABI_COMPAT = Abi.opaque("ibv_context").field("abi_compat", 320, 8);
  private static final int CONTEXT_BYTES = Abi.constant("sizeof(struct ibv_context)", 328);
  private static final int TABLE_SIZE = distance("sz", 8);

  private final int distance;

  ExtendedCall(String member, int distance) {
    this.distance = distance(member, distance);
  }

  boolean isIn(long context) {
    return ABI_COMPAT.get(context) == -1
        && Field.POINTER.get(context - TABLE_SIZE) >= CONTEXT_BYTES + distance
        && Field.POINTER.get(context - distance) != 0;
  }

  /** For a call that returns a pointer. Callers of the others have an object that proves it. */
  Result call(long context, long... arguments) {
    return isIn(context)
        ? Library.callAt(Field.POINTER.get(context - distance), arguments)
        : new Result(0, Errno.EOPNOTSUPP);
  }

  private static int distance(String member, int bytes) {
    return Abi.constant(
        "offsetof(struct verbs_context, context) - offsetof(struct verbs_context, " + member + ")",
        bytes);
  }
}

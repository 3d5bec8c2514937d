package io.rrdma.verbs.ibv;

import io.rrdma.verbs.ffi.Abi;
import io.rrdma.verbs.ffi.Field;
import io.rrdma.verbs.ffi.Result;
import io.rrdma.verbs.ffi.Struct;
import java.lang.foreign.Arena;
import java.util.function.LongFunction;

/**
 * An {@code ibv_ece}: a vendor's options, such as its congestion control, which two of its adapters
 * agree on as they connect ("enhanced connection establishment").
 */
public record Ece(int vendor, int options) {
  /** What a library, a device or a peer says that has none. */
  public static final Ece NONE = new Ece(0, 0);

  private static final Struct STRUCT = Abi.struct("ibv_ece", 12);
  private static final Field VENDOR = STRUCT.field("vendor_id", 0, 4);
  private static final Field OPTIONS = STRUCT.field("options", 4, 4);

  /** Makes a call that fills one in. A failure means that there is none. */
  public static Ece from(LongFunction<Result> call) {
    try (Arena arena = Arena.ofConfined()) {
      long raw = STRUCT.allocate(arena);
      return call.apply(raw).error() == 0 ? new Ece(VENDOR.getInt(raw), OPTIONS.getInt(raw)) : NONE;
    }
  }

  /** Makes a call that takes this one. */
  public Result passTo(LongFunction<Result> call) {
    try (Arena arena = Arena.ofConfined()) {
      long raw = STRUCT.allocate(arena);
      VENDOR.set(raw, vendor);
      OPTIONS.set(raw, options);
      return call.apply(raw);
    }
  }

  /** What this side sets, having heard the peer's. Another vendor's options mean nothing here. */
  Ece answering(Ece peer) {
    return new Ece(vendor, peer.vendor == vendor ? peer.options : 0);
  }
}

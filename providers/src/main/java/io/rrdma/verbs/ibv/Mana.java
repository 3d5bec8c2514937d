package io.rrdma.verbs.ibv;

import io.rrdma.verbs.Capability;
import io.rrdma.verbs.UnsupportedCapabilityException;
import io.rrdma.verbs.ffi.Field;
import io.rrdma.verbs.ffi.Library;
import java.lang.foreign.Arena;
import java.util.List;

/** libmana's short PD numbers. Debian 12 has no header for them, so no test checks the layout. */
final class Mana {
  private static final Library LIBRARY =
      new Library("libmana.so.1", "ibverbs-providers", "libibverbs");
  private static final int VENDOR = 0x1414;
  private static final int SHORT_NUMBER = 1;

  // manadv_obj is pairs of an object and its result: queue pair, CQ, work queue, PD.
  private static final int OBJECT_BYTES = 64;
  private static final int OBJECT_PD = 1 << 3;
  private static final Field PD_IN = new Field(48, 8);
  private static final Field PD_OUT = new Field(56, 8);

  private Mana() {}

  static IbvProtectionDomain allocateShortDomain(IbvContext context) {
    // The library takes any context for one of its own.
    if (context.attributes().vendorId() != VENDOR || !LIBRARY.has("manadv_alloc_pd")) {
      throw new UnsupportedCapabilityException(context.toString(), Capability.SHORT_DOMAIN_NUMBERS);
    }
    IbvProtectionDomain domain =
        new IbvProtectionDomain(
            context,
            List.of(context.handle),
            () -> LIBRARY.call("manadv_alloc_pd", context.address(), SHORT_NUMBER),
            () -> {});
    try (Arena arena = Arena.ofConfined()) {
      long object = arena.allocate(OBJECT_BYTES, Long.BYTES).address();
      long result = arena.allocate(OBJECT_BYTES, Long.BYTES).address();
      PD_OUT.set(object, result);
      domain.handle.run(
          raw -> {
            PD_IN.set(object, raw);
            LIBRARY.call("manadv_init_obj", object, OBJECT_PD).check("read a PD's number");
          });
      domain.setShortNumber(Field.INT.getInt(result));
      return domain;
    } catch (RuntimeException e) {
      domain.close();
      throw e;
    }
  }
}

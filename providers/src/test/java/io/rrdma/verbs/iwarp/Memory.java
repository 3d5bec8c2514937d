package io.rrdma.verbs.iwarp;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.rrdma.verbs.Device;
import io.rrdma.verbs.MemoryAccess;
import io.rrdma.verbs.MemoryRegion;
import io.rrdma.verbs.ProtectionDomain;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.EnumSet;
import java.util.Set;

/** One block of zeros, of which a peer may change only the receive buffers and {@link #granted}. */
final class Memory {
  static final int PART = 256;

  final MemorySegment block = Arena.ofAuto().allocate(9 * PART, 8);
  final ProtectionDomain domain;
  final MemoryRegion receives;
  final MemoryRegion granted;
  final MemoryRegion readOnly;
  final MemoryRegion ofAnotherDomain;

  Memory(Device device) {
    Set<MemoryAccess> all = EnumSet.allOf(MemoryAccess.class);
    domain = device.allocateProtectionDomain();
    receives = domain.register(part(1), Set.of(MemoryAccess.LOCAL_WRITE));
    granted = domain.register(part(3), all);
    readOnly = domain.register(part(5), Set.of(MemoryAccess.REMOTE_READ));
    ofAnotherDomain = device.allocateProtectionDomain().register(part(7), all);
  }

  boolean isUntouched() {
    return block.mismatch(MemorySegment.ofArray(new byte[9 * PART])) < 0;
  }

  boolean isUntouchedOutsideGrants() {
    MemorySegment expected = MemorySegment.ofArray(new byte[9 * PART]);
    MemorySegment.copy(part(1), 0, expected, PART, PART);
    MemorySegment.copy(part(3), 0, expected, 3 * PART, PART);
    return block.mismatch(expected) < 0;
  }

  byte[] bytes() {
    return block.toArray(JAVA_BYTE);
  }

  private MemorySegment part(int index) {
    return block.asSlice((long) index * PART, PART);
  }
}

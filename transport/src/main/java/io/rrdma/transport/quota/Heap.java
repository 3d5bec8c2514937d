package io.rrdma.transport.quota;

import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;

/** What this JVM's heap holds. */
public final class Heap {
  public static final long BYTES = Runtime.getRuntime().maxMemory();

  private static final int ARRAY_HEADER_BYTES = 16;

  /** 0 under the other collectors. */
  static final long REGION_BYTES =
      Long.parseLong(
          ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
              .getVMOption("G1HeapRegionSize")
              .getValue());

  private Heap() {}

  /** Whether the heap is so full that nothing large should be taken on. */
  public static boolean isShort() {
    return !HeapReserve.isHeld();
  }

  /** The heap that an array takes. G1 gives one of over half a region whole regions of its own. */
  public static long footprint(long length) {
    long bytes = length + ARRAY_HEADER_BYTES;
    return REGION_BYTES > 0 && bytes > REGION_BYTES / 2
        ? Math.ceilDiv(bytes, REGION_BYTES) * REGION_BYTES
        : length;
  }
}

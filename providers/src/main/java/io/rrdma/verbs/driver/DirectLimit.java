package io.rrdma.verbs.driver;

import com.sun.management.HotSpotDiagnosticMXBean;
import com.sun.management.VMOption;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.report.ErrorLog;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;

/**
 * Refuses what would pass {@code -XX:MaxDirectMemorySize}. The JDK refuses it too, but only after
 * it has run a collection and slept for half a second on the thread that asked.
 */
final class DirectLimit {
  private static final ErrorLog ERRORS = new ErrorLog(DirectLimit.class);
  private static final long MIN_PAUSE_NS = 1_000_000_000;

  /** Collections take at most this share of the time, however often memory is refused. */
  private static final int PAUSE_PER_COLLECTION = 100;

  private final long limit = limit();

  /** Left to the application, whose threads may allocate between a check and its allocation. */
  private final long margin = Math.min(limit / 16, 16 << 20);

  private final BufferPoolMXBean pool =
      ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
          .filter(bean -> bean.getName().equals("direct"))
          .findFirst()
          .orElseThrow();

  private volatile long nextCollectionNs = System.nanoTime();
  private volatile boolean collecting;

  /** For one thread at a time. */
  void requireRoom(long bytes) {
    long used = pool.getTotalCapacity();
    long left = limit - margin - used - bytes;
    if (left < margin) {
      collectSoon();
    }
    if (left < 0) {
      String why =
          "Direct memory is full (%d of %d KiB used, %d more needed): raise -XX:MaxDirectMemorySize"
              .formatted(used >> 10, limit >> 10, Math.ceilDiv(bytes, 1024));
      ERRORS.report("An allocation was refused", why);
      throw new RdmaException(RdmaException.Reason.LIMIT_REACHED, why);
    }
  }

  /** Frees what is garbage, if possible before that causes a refusal. An idle JVM never would. */
  private void collectSoon() {
    if (!collecting && System.nanoTime() - nextCollectionNs >= 0) {
      collecting = true;
      BlockingCalls.POOL.execute(this::collect);
    }
  }

  private void collect() {
    long startNs = System.nanoTime();
    System.gc();
    long endNs = System.nanoTime();
    nextCollectionNs = endNs + Math.max(MIN_PAUSE_NS, PAUSE_PER_COLLECTION * (endNs - startNs));
    collecting = false;
  }

  private static long limit() {
    VMOption option =
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
            .getVMOption("MaxDirectMemorySize");
    return option.getOrigin() == VMOption.Origin.DEFAULT
        ? Runtime.getRuntime().maxMemory()
        : Long.parseLong(option.getValue());
  }
}

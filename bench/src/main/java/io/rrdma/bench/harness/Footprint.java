package io.rrdma.bench.harness;

import java.lang.management.ManagementFactory;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.management.JMException;
import javax.management.ObjectName;

/** The memory that a JVM's objects and off-heap buffers take. Mapped files do not count. */
final class Footprint {
  static final String JVM_OPTION = "-XX:NativeMemoryTracking=summary";

  /** Arenas and direct buffers are tracked under "Other". */
  private static final Pattern BUFFERS =
      Pattern.compile("Other \\(reserved=\\d+KB, committed=(\\d+)KB");

  private Footprint() {}

  static long bytes() throws JMException {
    Object summary =
        ManagementFactory.getPlatformMBeanServer()
            .invoke(
                new ObjectName("com.sun.management:type=DiagnosticCommand"),
                "vmNativeMemory",
                new Object[] {new String[] {"summary", "scale=KB"}},
                new String[] {String[].class.getName()});
    Matcher buffers = BUFFERS.matcher(summary.toString());
    if (!buffers.find()) {
      throw new IllegalStateException(
          "Native memory tracking gave no figure for buffers: " + summary);
    }
    ManagementFactory.getMemoryMXBean().gc();
    return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed()
        + 1024 * Long.parseLong(buffers.group(1));
  }
}

package io.rrdma.stress;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.management.JMException;
import javax.management.ObjectName;

/** Something of this process that must not grow, and by how much it may all the same. */
enum Gauge {
  /** After a collection. Pools keep the large messages of their busiest moment. */
  HEAP("heap KiB", 4 << 10),
  /** What Java code has allocated off the heap. Send pools and spare windows also stay. */
  NATIVE("native KiB", 4 << 10),
  /** All private memory, for leaks that the JVM does not track. The compiler's use swings. */
  RESIDENT("resident KiB", 48 << 10),
  /** Less than two pairs of rings. A lasting link maps its peer's keys at its first read. */
  MAPPED("shm KiB", 1 << 10),
  FDS("fds", 0),
  THREADS("threads", 0);

  private static final Pattern OTHER =
      Pattern.compile("Other \\(reserved=\\d+KB, committed=(\\d+)");
  private static final Pattern ANONYMOUS = Pattern.compile("RssAnon:\\s*(\\d+)");

  final String title;
  final long allowance;

  Gauge(String title, long allowance) {
    this.title = title;
    this.allowance = allowance;
  }

  /** Collects garbage and reads every gauge. The JVM needs {@code -XX:NativeMemoryTracking}. */
  static Map<Gauge, Long> readAll() throws IOException, JMException {
    System.gc();
    Map<Gauge, Long> values = new EnumMap<>(Gauge.class);
    values.put(HEAP, ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() >> 10);
    values.put(NATIVE, find(OTHER, command("vmNativeMemory", new String[] {"summary"})));
    command("systemTrimNativeHeap");
    values.put(RESIDENT, find(ANONYMOUS, Files.readString(Path.of("/proc/self/status"))));
    values.put(MAPPED, mappedBytes() >> 10);
    try (Stream<Path> fds = Files.list(Path.of("/proc/self/fd"))) {
      values.put(FDS, fds.count());
    }
    // The JDK keeps the threads that have waited for child processes for a minute.
    values.put(
        THREADS,
        Thread.getAllStackTraces().keySet().stream()
            .filter(thread -> !thread.getName().startsWith("process reaper"))
            .count());
    return values;
  }

  private static long mappedBytes() throws IOException {
    long bytes = 0;
    for (String line : Files.readAllLines(Path.of("/proc/self/maps"))) {
      if (line.contains(" /dev/shm/")) {
        String[] range = line.split("[- ]", 3);
        bytes += Long.parseUnsignedLong(range[1], 16) - Long.parseUnsignedLong(range[0], 16);
      }
    }
    return bytes;
  }

  private static String command(String name, String[]... arguments) throws JMException {
    return String.valueOf(
        ManagementFactory.getPlatformMBeanServer()
            .invoke(
                new ObjectName("com.sun.management:type=DiagnosticCommand"),
                name,
                arguments,
                arguments.length == 0 ? new String[0] : new String[] {String[].class.getName()}));
  }

  private static long find(Pattern pattern, String text) throws IOException {
    Matcher found = pattern.matcher(text);
    if (!found.find()) {
      throw new IOException("Found no " + pattern + " in: " + text);
    }
    return Long.parseLong(found.group(1));
  }
}

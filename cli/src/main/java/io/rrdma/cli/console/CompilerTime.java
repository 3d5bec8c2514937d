package io.rrdma.cli.console;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * The CPU time of a JVM's compiler threads, as the kernel counts it. The JVM's own figure rises
 * only when a compilation ends, so a long one would pass for rest.
 */
public final class CompilerTime {
  /** Keeps the set of compiler threads fixed. Without it the time falls when one of them ends. */
  public static final String JVM_OPTION = "-XX:-UseDynamicNumberOfCompilerThreads";

  private static final long TICK_NS = 10_000_000;

  /** The place of utime among the fields of stat that follow the name. Then comes stime. */
  private static final int USER_TICKS = 11;

  private final Path threads;

  public CompilerTime(ProcessHandle jvm) {
    threads = Path.of("/proc", String.valueOf(jvm.pid()), "task");
  }

  public long ns() throws IOException {
    long sum = 0;
    try (DirectoryStream<Path> all = Files.newDirectoryStream(threads)) {
      for (Path thread : all) {
        try {
          sum += read(thread, "comm").contains("Compiler") ? cpuNs(thread) : 0;
        } catch (IOException _) {
          // It has just ended.
        }
      }
    }
    return sum;
  }

  private static long cpuNs(Path thread) throws IOException {
    if (Files.exists(thread.resolve("schedstat"))) {
      return Long.parseLong(read(thread, "schedstat").split(" ", 2)[0]);
    }
    String stat = read(thread, "stat");
    String[] fields = stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1);
    return TICK_NS * (Long.parseLong(fields[USER_TICKS]) + Long.parseLong(fields[USER_TICKS + 1]));
  }

  private static String read(Path thread, String file) throws IOException {
    return Files.readString(thread.resolve(file), ISO_8859_1);
  }
}

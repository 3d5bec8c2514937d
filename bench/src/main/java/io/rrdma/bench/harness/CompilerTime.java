package io.rrdma.bench.harness;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * The CPU time of this JVM's compiler threads, as the kernel counts it. The JVM's own figure rises
 * only when a compilation ends, so a long one would pass for rest.
 */
final class CompilerTime {
  /** Keeps the set of compiler threads fixed. */
  static final String JVM_OPTION = "-XX:-UseDynamicNumberOfCompilerThreads";

  private final List<Path> statistics = new ArrayList<>();

  CompilerTime() throws IOException {
    try (DirectoryStream<Path> threads = Files.newDirectoryStream(Path.of("/proc/self/task"))) {
      for (Path thread : threads) {
        if (name(thread).contains("Compiler")) {
          statistics.add(thread.resolve("schedstat"));
        }
      }
    }
  }

  long ns() throws IOException {
    long sum = 0;
    for (Path file : statistics) {
      sum += Long.parseLong(Files.readString(file).split(" ", 2)[0]);
    }
    return sum;
  }

  private static String name(Path thread) {
    try {
      return Files.readString(thread.resolve("comm"), StandardCharsets.ISO_8859_1);
    } catch (IOException _) {
      return ""; // It has just ended.
    }
  }
}

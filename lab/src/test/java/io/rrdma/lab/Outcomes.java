package io.rrdma.lab;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.TestSource;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;

/** Prints each test as it ends, and judges the run. */
final class Outcomes implements TestExecutionListener {
  private final List<String> failed = new ArrayList<>();
  private final Map<String, String> skipped = new TreeMap<>();
  private int passed;
  private long startedNs;

  static String nameOf(Optional<TestSource> source) {
    String name =
        switch (source.orElse(null)) {
          case MethodSource method -> method.getClassName() + "." + method.getMethodName();
          case ClassSource type -> type.getClassName();
          case null, default -> "?";
        };
    return name.replace("io.rrdma.", "");
  }

  /** Reads a list of tests, one {@code name # reason} a line. */
  static Set<String> namesIn(Path file) throws IOException {
    Set<String> names = new TreeSet<>();
    Files.readAllLines(file).forEach(line -> names.add(line.replaceAll("#.*", "").strip()));
    names.remove("");
    return names;
  }

  @Override
  public void executionStarted(TestIdentifier test) {
    startedNs = System.nanoTime();
  }

  @Override
  public void executionSkipped(TestIdentifier test, String reason) {
    skipped.put(nameOf(test.getSource()), reason);
  }

  @Override
  public void executionFinished(TestIdentifier test, TestExecutionResult result) {
    String name = nameOf(test.getSource());
    double seconds = (System.nanoTime() - startedNs) / 1e9;
    switch (result.getStatus()) {
      case SUCCESSFUL -> {
        if (test.isTest()) {
          passed++;
          System.out.printf("ok     %5.1f s %s%n", seconds, name);
        }
      }
      case ABORTED -> {
        String reason = result.getThrowable().map(Throwable::getMessage).orElse("");
        skipped.put(name, reason.replaceAll("^Assumption failed: (rdma@\\S+ )?", ""));
      }
      case FAILED -> {
        failed.add(name);
        System.out.printf("FAILED %5.1f s %s %s%n", seconds, name, test.getDisplayName());
        result.getThrowable().ifPresent(Outcomes::print);
      }
    }
  }

  /**
   * Returns whether the run is good.
   *
   * @param pinned the tests that must be skipped, one {@code name # reason} a line, or null
   * @param only limits those to the tests that were run, or is null
   */
  boolean report(Path pinned, Pattern only) throws IOException {
    skipped.forEach((name, reason) -> System.out.println("skipped " + name + " # " + reason));
    failed.forEach(name -> System.out.println("failed " + name));
    System.out.printf("%d passed, %d failed, %d skipped%n", passed, failed.size(), skipped.size());
    if (passed == 0) {
      System.out.println("No test passed");
    }
    return (pinned == null || skipsAre(pinned, only)) && passed > 0 && failed.isEmpty();
  }

  private boolean skipsAre(Path file, Pattern only) throws IOException {
    Set<String> pinned = namesIn(file);
    pinned.removeIf(name -> only != null && !only.matcher(name).find());
    for (String name : pinned) {
      if (!skipped.containsKey(name)) {
        System.out.println("Not skipped, so remove it from " + file + ": " + name);
      }
    }
    for (String name : skipped.keySet()) {
      if (!pinned.contains(name)) {
        System.out.println("Skipped, but not in " + file + ": " + name);
      }
    }
    return pinned.equals(skipped.keySet());
  }

  private static void print(Throwable failure) {
    for (Throwable e = failure; e != null; e = e.getCause()) {
      System.out.println("  " + e);
      Arrays.stream(e.getStackTrace())
          .filter(frame -> frame.getClassName().startsWith("io.rrdma."))
          .filter(frame -> !frame.getClassName().endsWith("SuiteRunner"))
          .limit(8)
          .forEach(frame -> System.out.println("    at " + frame));
      Arrays.stream(e.getSuppressed()).forEach(other -> System.out.println("  also " + other));
    }
  }
}

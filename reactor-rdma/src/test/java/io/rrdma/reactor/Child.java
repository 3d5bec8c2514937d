package io.rrdma.reactor;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.rrdma.testing.Await;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** A process of a test's own, and the lines that it has printed. */
final class Child implements AutoCloseable {
  static final String AGRONA_FLAG = "--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED";

  final Process process;
  private final List<String> lines = new CopyOnWriteArrayList<>();
  private int next;

  Child(List<String> command) {
    try {
      process = new ProcessBuilder(command).redirectErrorStream(true).start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    Thread.ofPlatform()
        .daemon()
        .start(() -> process.inputReader(StandardCharsets.UTF_8).lines().forEach(lines::add));
  }

  /** The command for {@link ChildMain} with a 64 MiB heap. Arguments with a dash are the JVM's. */
  static List<String> java(String... arguments) {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of(AGRONA_FLAG, "-Xmx64m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"));
    command.addAll(List.of("-XX:-UsePerfData", "-XX:+ExitOnOutOfMemoryError"));
    command.addAll(List.of("-cp", System.getProperty("java.class.path")));
    List.of(arguments).stream().filter(word -> word.startsWith("-")).forEach(command::add);
    command.add(ChildMain.class.getName());
    List.of(arguments).stream().filter(word -> !word.startsWith("-")).forEach(command::add);
    return command;
  }

  static void run(List<String> command) {
    try (Child child = new Child(command)) {
      assertEquals(0, child.process.onExit().join().exitValue(), command + ": " + child.lines);
    }
  }

  /** Waits for a later line with this start than the last one awaited, and returns its rest. */
  String await(String start) {
    try {
      Await.until(
          "a line starts with " + start,
          () -> {
            while (next < lines.size() && !lines.get(next).startsWith(start)) {
              next++;
            }
            return next < lines.size();
          });
    } catch (AssertionError e) {
      throw new AssertionError(e.getMessage() + ", but saw " + lines, e);
    }
    return lines.get(next++).substring(start.length()).strip();
  }

  /** Makes {@link #await} pass over what has been printed so far. */
  void skip() {
    next = lines.size();
  }

  List<String> linesWith(String text) {
    return lines.stream().filter(line -> line.contains(text)).toList();
  }

  /** Sends the line that makes {@link ChildMain} drain and say what it has left. */
  void finish() {
    try {
      process.getOutputStream().write('\n');
      process.getOutputStream().flush();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  void signal(String name) {
    run(List.of("bash", "-c", "kill -" + name + " " + process.pid()));
  }

  @Override
  public void close() {
    process.descendants().forEach(ProcessHandle::destroyForcibly);
    process.destroyForcibly().onExit().join();
  }
}

package io.rrdma.conformance;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.rrdma.testing.Await;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** Another JVM that runs {@link ChildRoles}, and talks in lines. */
final class Child implements AutoCloseable {
  private final Process process;
  private final BufferedReader output;
  private final PrintStream input;

  /** {@code limits} is a shell command that runs before the JVM does. */
  private Child(String limits, String flag, Object... arguments) throws IOException {
    List<String> command = new ArrayList<>(List.of("sh", "-c", limits + "; exec \"$@\"", "sh"));
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(
        List.of(flag, "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"));
    command.add("--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED");
    command.add("--enable-native-access=ALL-UNNAMED");
    command.addAll(
        List.of("-cp", System.getProperty("java.class.path"), ChildRoles.class.getName()));
    Stream.of(arguments).map(String::valueOf).forEach(command::add);
    process = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
    output = process.inputReader(StandardCharsets.UTF_8);
    input = new PrintStream(process.getOutputStream(), true, StandardCharsets.UTF_8);
  }

  static Child start(Object... arguments) throws IOException {
    return limited(":", "-Xmx64m", arguments);
  }

  static Child limited(String limits, String flag, Object... arguments) throws IOException {
    return new Child(limits, flag, arguments);
  }

  String line() throws IOException {
    return Objects.requireNonNull(output.readLine(), "the child ended early");
  }

  String ask(Object question) throws IOException {
    input.println(question);
    return line();
  }

  /** Ends the child's input, at which it exits and closes nothing. */
  void exit() throws InterruptedException {
    input.close();
    assertEquals(0, process.waitFor());
  }

  void stop() throws IOException, InterruptedException {
    assertEquals(
        0, new ProcessBuilder("sh", "-c", "kill -STOP " + process.pid()).start().waitFor());
    Await.until("the child has stopped", this::isStopped);
  }

  void kill() {
    process.destroyForcibly().onExit().join();
  }

  @Override
  public void close() {
    kill();
  }

  private boolean isStopped() {
    try {
      return Files.readString(Path.of("/proc", String.valueOf(process.pid()), "status"))
          .contains("T (stopped)");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}

package io.rrdma.cli.echo;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.cli.Rrdma;
import io.rrdma.cli.Run;
import io.rrdma.cli.console.ChildJvm;
import io.rrdma.testing.Await;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.stream.Stream;

/** Runs rrdma in JVMs with 64 MiB heaps and a shm directory of their own, and ends them. */
final class Processes implements AutoCloseable {
  /** For the children, and for a test's own end of a connection. */
  final Properties settings = new Properties();

  /** What stands before {@code java} on the command line. */
  final List<String> wrapper = new ArrayList<>();

  private final Path directory;
  private final List<Process> started = new ArrayList<>();

  record Server(Process process, String address) {}

  Processes(Path directory) {
    this.directory = directory.resolve("shm");
    settings.setProperty("rrdma.transport.shmDirectory", this.directory.toString());
  }

  List<String> command(String... args) {
    List<String> options =
        new ArrayList<>(List.of("-Xmx64m", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"));
    settings.forEach((key, value) -> options.add("-D" + key + "=" + value));
    List<String> command = new ArrayList<>(wrapper);
    command.addAll(ChildJvm.command(options, Rrdma.class, args));
    return command;
  }

  Process start(List<String> command) throws IOException {
    started.add(new ProcessBuilder(command).start());
    return started.getLast();
  }

  Process start(String... args) throws IOException {
    return start(command(args));
  }

  Server serve(String address) throws IOException, InterruptedException {
    Process process = start("serve", address);
    String line = process.inputReader(UTF_8).readLine();
    assertTrue(line != null, line == null ? finish(process).err() : "");
    assertTrue(line.startsWith("listening on "), line);
    return new Server(process, line.substring("listening on ".length()));
  }

  /** Waits for a process that prints little. */
  static Run finish(Process process) throws IOException, InterruptedException {
    assertTrue(process.waitFor(Await.PATIENCE), "The process did not end");
    return new Run(
        process.exitValue(),
        new String(process.getInputStream().readAllBytes(), UTF_8),
        new String(process.getErrorStream().readAllBytes(), UTF_8));
  }

  /** All that is in the shm directory. */
  List<Path> files() {
    if (Files.notExists(directory)) {
      return List.of();
    }
    try (Stream<Path> files = Files.list(directory)) {
      return files.sorted().toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() {
    started.forEach(process -> process.destroyForcibly().onExit().join());
  }
}

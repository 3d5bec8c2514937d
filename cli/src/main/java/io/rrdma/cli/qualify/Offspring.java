package io.rrdma.cli.qualify;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rrdma.cli.console.CommandFailure;
import io.rrdma.cli.console.Console;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A process that prints little. It is killed when this is closed, or when the JVM shuts down. */
final class Offspring implements AutoCloseable {
  private static final int LAST_LINES = 3;

  private final Process process;
  private final Thread hook = new Thread(this::kill);
  private @Nullable String output;

  Offspring(List<String> command) {
    try {
      process = new ProcessBuilder(command).redirectErrorStream(true).start();
    } catch (IOException e) {
      throw new CommandFailure(Console.describe(e), e);
    }
    Runtime.getRuntime().addShutdownHook(hook);
  }

  boolean isAlive() {
    return process.isAlive();
  }

  boolean succeeded() {
    return !process.isAlive() && process.exitValue() == 0;
  }

  /** Kills it, and returns what it has printed. */
  String output() {
    if (output == null) {
      kill();
      try {
        var in = process.getInputStream();
        output = new String(in.readNBytes(in.available()), UTF_8);
      } catch (IOException e) {
        output = Console.describe(e);
      }
    }
    return output;
  }

  String lastWords() {
    List<String> lines =
        output().lines().map(String::strip).filter(line -> line.matches(".*\\w.*")).toList();
    return String.join("; ", lines.subList(Math.max(0, lines.size() - LAST_LINES), lines.size()));
  }

  @Override
  public void close() {
    kill();
    process.destroyForcibly(); // Closes the pipes.
    try {
      Runtime.getRuntime().removeShutdownHook(hook);
    } catch (IllegalStateException _) {
      // The JVM is shutting down.
    }
  }

  /** The handle's call sends SIGKILL, and leaves the output to be read. */
  private void kill() {
    process.toHandle().destroyForcibly();
  }
}

package io.rrdma.testing;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;

/** Another program that a test runs. Closing kills it. */
public final class Program implements AutoCloseable {
  private final Process process;
  private final Path log;

  public Program(String... command) {
    this(new ProcessBuilder(command));
  }

  public Program(ProcessBuilder builder) {
    try {
      log = Files.createTempFile("rrdma-program", ".log");
      process = builder.redirectErrorStream(true).redirectOutput(log.toFile()).start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Runs a command that must exit with 0, and returns its output. */
  public static String succeed(String... command) {
    try (Program program = new Program(command)) {
      return program.awaitSuccess();
    }
  }

  /** Standard output and standard error so far. */
  public String output() {
    try {
      return new String(Files.readAllBytes(log), StandardCharsets.UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public void awaitOutput(String text) {
    Await.until("a program prints " + text, () -> !process.isAlive() || output().contains(text));
    assertTrue(output().contains(text), this::output);
  }

  public int awaitExit() {
    try {
      assertTrue(process.waitFor(Await.PATIENCE), () -> "Still running after: " + output());
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
    return process.exitValue();
  }

  public String awaitSuccess() {
    assertEquals(0, awaitExit(), this::output);
    return output();
  }

  public void kill() {
    process.destroyForcibly().onExit().join();
  }

  @Override
  public void close() {
    kill();
    log.toFile().delete();
  }
}

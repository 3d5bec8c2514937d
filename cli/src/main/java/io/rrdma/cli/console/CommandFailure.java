package io.rrdma.cli.console;

import org.jspecify.annotations.Nullable;

/** An expected failure. Its message, with the cause and the remedy, is all that the user sees. */
public final class CommandFailure extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final int exitCode;

  public CommandFailure(String message) {
    this(Console.FAILURE, message, null);
  }

  public CommandFailure(String message, Throwable cause) {
    this(Console.FAILURE, message, cause);
  }

  public CommandFailure(int exitCode, String message, @Nullable Throwable cause) {
    super(message, cause);
    this.exitCode = exitCode;
  }

  /** Wrong usage that the option parser could not see. */
  public static CommandFailure usage(String message) {
    return new CommandFailure(Console.USAGE, message, null);
  }

  int exitCode() {
    return exitCode;
  }
}

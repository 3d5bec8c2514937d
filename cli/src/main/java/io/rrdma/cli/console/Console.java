package io.rrdma.cli.console;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.report.Text;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.UnmatchedArgumentException;

/**
 * The conventions of every command: results on standard output, an expected failure as one line on
 * standard error, and the exit codes. Expected failures are {@link CommandFailure}, {@link
 * RdmaException} and {@link IOException}; anything else is a bug, and prints its stack trace.
 */
public final class Console {
  public static final int FAILURE = 1;
  public static final int USAGE = 2;

  private Console() {}

  /** Prepares a top-level command. Each of its subcommands gets {@code --help}. */
  public static CommandLine commandLine(Object command) {
    System.getProperties()
        .putIfAbsent("java.util.logging.SimpleFormatter.format", "rrdma: %5$s%6$s%n");
    CommandLine line = new CommandLine(command);
    addHelp(line);
    return line.setCaseInsensitiveEnumValuesAllowed(true)
        .setExpandAtFiles(false)
        .setOverwrittenOptionsAllowed(true)
        .setUsageHelpWidth(110)
        .setParameterExceptionHandler((e, _) -> wrongUsage(e))
        .setExecutionExceptionHandler((e, failed, _) -> failure(e, failed));
  }

  /** Says what happened to a file, which the JDK's messages leave to the exception's name. */
  public static String describe(IOException e) {
    return switch (e) {
      case NoSuchFileException missing -> missing.getFile() + " does not exist";
      case AccessDeniedException denied -> denied.getFile() + ": permission denied";
      default -> e.getMessage() == null ? e.toString() : e.getMessage();
    };
  }

  private static void addHelp(CommandLine line) {
    if (line.getCommandSpec().findOption("--help") == null) {
      line.getCommandSpec()
          .addOption(
              OptionSpec.builder("-h", "--help")
                  .usageHelp(true)
                  .description("Show this help.")
                  .build());
    }
    line.getSubcommands().values().forEach(Console::addHelp);
  }

  private static int wrongUsage(ParameterException e) {
    CommandLine line = e.getCommandLine();
    if (line.getParseResult() != null
        && line.getParseResult().originalArgs().isEmpty()
        && !line.getSubcommands().isEmpty()) {
      line.usage(line.getErr());
      return USAGE;
    }
    List<String> near = e instanceof UnmatchedArgumentException u ? u.getSuggestions() : List.of();
    String hint = near.isEmpty() ? "" : " Did you mean '" + near.getFirst() + "'?";
    String name = line.getCommandSpec().qualifiedName();
    printError(line, e.getMessage() + "." + hint + " See '" + name + " --help'.");
    return USAGE;
  }

  private static int failure(Exception thrown, CommandLine line) {
    for (Throwable e = thrown; e != null; e = e.getCause()) {
      switch (e) {
        case CommandFailure failure -> {
          printError(line, String.valueOf(e.getMessage()));
          return failure.exitCode();
        }
        case RdmaException failure -> {
          printError(line, String.valueOf(e.getMessage()));
          return failure.reason() == RdmaException.Reason.BAD_ADDRESS ? USAGE : FAILURE;
        }
        case IOException io -> {
          printError(line, describe(io));
          return FAILURE;
        }
        default -> {}
      }
    }
    thrown.printStackTrace(line.getErr());
    line.getErr().flush();
    return FAILURE;
  }

  private static void printError(CommandLine line, String message) {
    line.getErr().println("rrdma: " + Text.printable(message));
    line.getErr().flush();
  }
}

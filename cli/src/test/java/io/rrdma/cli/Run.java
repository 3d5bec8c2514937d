package io.rrdma.cli;

import io.rrdma.cli.console.Console;
import java.io.PrintWriter;
import java.io.StringWriter;

/** The outcome of a command that ran in this JVM. */
public record Run(int exitCode, String out, String err) {
  public static Run rrdma(String... args) {
    return of(new Rrdma(), args);
  }

  public static Run of(Object command, String... args) {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    int exitCode =
        Console.commandLine(command)
            .setOut(new PrintWriter(out))
            .setErr(new PrintWriter(err))
            .execute(args);
    return new Run(exitCode, out.toString(), err.toString());
  }
}

package io.rrdma.cli.console;

import java.io.PrintWriter;
import java.util.function.Consumer;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** A mixin that gives a command {@code --json}, and the streams that it writes to. */
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
public final class Report {
  @Option(
      names = {"-j", "--json"},
      description = "Print the result as JSON.")
  private boolean json;

  @Spec(Spec.Target.MIXEE)
  private CommandSpec command;

  public boolean json() {
    return json;
  }

  /** Prints {@code result} as JSON if that was asked for, and otherwise lets {@code text} print. */
  public void print(Object result, Consumer<PrintWriter> text) {
    PrintWriter out = command.commandLine().getOut();
    if (json) {
      out.println(Json.GSON.toJson(result));
    } else {
      text.accept(out);
    }
    out.flush();
  }

  /** Prints a line on standard error. */
  public void progress(String line) {
    PrintWriter err = command.commandLine().getErr();
    err.println(line);
    err.flush();
  }
}

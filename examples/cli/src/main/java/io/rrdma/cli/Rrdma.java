package io.rrdma.cli;

import io.rrdma.cli.console.Console;
import picocli.CommandLine.Command;

/** The entry point. To add a subcommand, list its class here. */
@Command(
    name = "rrdma",
    description = "Reactive messaging and memory access over RDMA.",
    footer = "%nBenchmarks are under 'rrdma bench'.",
    subcommands = {
      // Messaging

      // Verbs
      io.rrdma.cli.verbs.Rping.class,

      // Inspection

      picocli.CommandLine.HelpCommand.class,
    })
public final class Rrdma {
  public static void main(String[] args) {
    System.exit(Console.commandLine(new Rrdma()).execute(args));
  }
}

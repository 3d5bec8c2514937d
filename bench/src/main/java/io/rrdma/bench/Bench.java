package io.rrdma.bench;

import io.rrdma.cli.console.Console;
import picocli.CommandLine.Command;

/** The entry point of {@code rrdma bench}, which has the peers on its class path. */
@Command(
    name = "rrdma bench",
    description = "Measures Reactor RDMA between two processes, alone or beside its peers.",
    subcommands = picocli.CommandLine.HelpCommand.class)
public final class Bench {
  public static void main(String[] args) {
    System.exit(Console.commandLine(new Bench()).execute(args));
  }
}

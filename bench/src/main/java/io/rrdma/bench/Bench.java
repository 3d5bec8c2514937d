package io.rrdma.bench;

import io.rrdma.bench.compare.CompareCommand;
import io.rrdma.bench.parts.PartsCommand;
import io.rrdma.cli.console.Console;
import picocli.CommandLine.Command;

/** The entry point of {@code rrdma bench}, which has the peers on its class path. */
@Command(
    name = "rrdma bench",
    description = "Measures Reactor RDMA between two processes, alone or beside its peers.",
    subcommands = {
      MeasureCommand.Latency.class,
      MeasureCommand.Block.class,
      MeasureCommand.Load.class,
      MeasureCommand.Pipeline.class,
      MeasureCommand.Stream.class,
      MeasureCommand.Read.class,
      MeasureCommand.Write.class,
      CompareCommand.class,
      PartsCommand.class,
      ServerCommand.class,
      picocli.CommandLine.HelpCommand.class
    })
public final class Bench {
  public static void main(String[] args) {
    System.exit(Console.commandLine(new Bench()).execute(args));
  }
}

package io.rrdma.bench;

import io.rrdma.bench.compare.CompareCommand;
import io.rrdma.bench.crowd.CrowdCommand;
import io.rrdma.bench.parts.PartsCommand;
import io.rrdma.cli.console.Console;
import picocli.CommandLine.Command;

/** The entry point of {@code rrdma bench}, which has the peers on its class path. */
@Command(
    name = "rrdma bench",
    description = "Measures Reactor RDMA between two processes, alone or beside its peers.",
    subcommands = {
      Measurements.Latency.class,
      Measurements.Block.class,
      Measurements.Paused.class,
      Measurements.Threads.class,
      Measurements.FixedArrivals.class,
      Measurements.Lending.class,
      Measurements.Load.class,
      Measurements.Pipeline.class,
      Measurements.Stream.class,
      Measurements.Read.class,
      Measurements.Write.class,
      CompareCommand.class,
      PartsCommand.class,
      CrowdCommand.class,
      ServerCommand.class,
      picocli.CommandLine.HelpCommand.class
    })
public final class Bench {
  public static void main(String[] args) {
    System.exit(Console.commandLine(new Bench()).execute(args));
  }
}

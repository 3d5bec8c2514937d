package io.rrdma.cli;

import io.rrdma.cli.console.Console;
import io.rrdma.cli.counters.CountersCommand;
import io.rrdma.cli.doctor.DoctorCommand;
import io.rrdma.cli.doctor.Version;
import io.rrdma.cli.echo.DemoCommand;
import io.rrdma.cli.echo.PingCommand;
import io.rrdma.cli.echo.PipeCommand;
import io.rrdma.cli.echo.ServeCommand;
import io.rrdma.cli.pingpong.Pingpong;
import io.rrdma.cli.qualify.QualifyCommand;
import io.rrdma.cli.topo.TopoCommand;
import io.rrdma.cli.verbs.DevicesCommand;
import io.rrdma.cli.verbs.EventsCommand;
import io.rrdma.cli.verbs.Rping;
import picocli.CommandLine.Command;

/** The entry point. To add a subcommand, list its class here. */
@Command(
    name = "rrdma",
    mixinStandardHelpOptions = true,
    versionProvider = Version.class,
    description = "Reactive messaging and memory access over RDMA.",
    footer = "%nBenchmarks are under 'rrdma bench'.",
    subcommands = {
      // Messaging
      DemoCommand.class,
      ServeCommand.class,
      PingCommand.class,
      PipeCommand.class,

      // Verbs
      Rping.class,
      Pingpong.class,

      // Inspection
      CountersCommand.class,
      DoctorCommand.class,
      QualifyCommand.class,
      TopoCommand.class,
      DevicesCommand.class,
      EventsCommand.class,
      picocli.CommandLine.HelpCommand.class,
    })
public final class Rrdma {
  public static void main(String[] args) {
    System.exit(Console.commandLine(new Rrdma()).execute(args));
  }
}

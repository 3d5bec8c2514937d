package io.rrdma.cli.pingpong;

import io.rrdma.cli.console.CommandFailure;
import io.rrdma.cli.console.Sizes;
import io.rrdma.cli.verbs.DeviceChoice;
import java.io.PrintWriter;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** The flags of every kind. Both ends need the same size, count and MTU. */
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class Options {
  @Parameters(arity = "0..1", paramLabel = "HOST", description = "The server. Without it, be one.")
  @Nullable String host;

  @Option(
      names = {"-p", "--port"},
      description = "The TCP port on which the two ends meet (18515).")
  int tcpPort = 18515;

  @Option(names = "--bind", description = "The address on which a server waits (every address).")
  @Nullable String bind;

  @Mixin DeviceChoice device;

  @Option(
      names = {"-i", "--ib-port"},
      description = "The device's port (1).")
  int port = 1;

  @Option(
      names = {"-s", "--size"},
      converter = Sizes.Bytes.class,
      description = "Bytes in a message (4096).")
  private @Nullable Integer size;

  @Option(
      names = {"-m", "--mtu"},
      converter = Sizes.Bytes.class,
      description = "The path MTU (1024).")
  int mtu = 1024;

  @Option(
      names = {"-l", "--sl"},
      description = "The service level (0).")
  int serviceLevel;

  @Option(
      names = {"-e", "--events"},
      description = "Sleep until a completion comes, and do not poll.")
  boolean events;

  @Option(
      names = {"-g", "--gid-idx"},
      description = "The local GID's index (none on InfiniBand, else the best routable one).")
  int gidIndex = -1;

  @Spec(Spec.Target.MIXEE)
  private CommandSpec command;

  boolean isServer() {
    return host == null;
  }

  int size(int byDefault) {
    if (size != null && (size < 1 || size > 1 << 30)) {
      throw CommandFailure.usage("--size must be from 1 byte to 1 GiB");
    }
    return size == null ? byDefault : size;
  }

  void print(String line) {
    println(command.commandLine().getOut(), line);
  }

  void progress(String line) {
    println(command.commandLine().getErr(), line);
  }

  private static void println(PrintWriter to, String line) {
    to.println(line);
    to.flush();
  }
}

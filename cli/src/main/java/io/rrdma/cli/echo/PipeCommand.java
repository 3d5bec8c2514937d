package io.rrdma.cli.echo;

import io.rrdma.cli.console.CommandFailure;
import io.rrdma.reactor.RdmaClient;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** {@code rrdma pipe}. */
@Command(
    name = "pipe",
    description = "Copy standard input through 'rrdma serve' to standard output.")
public final class PipeCommand implements Callable<Integer> {
  @Mixin private Echo echo = new Echo("");

  @Override
  public Integer call() {
    try (RdmaClient client = echo.client()) {
      // System.out would hide a failed write.
      Piping.through(
          client, new FileInputStream(FileDescriptor.in), new FileOutputStream(FileDescriptor.out));
    } catch (IOException e) {
      throw new CommandFailure("Cannot write the output: " + e.getMessage(), e);
    }
    return 0;
  }
}

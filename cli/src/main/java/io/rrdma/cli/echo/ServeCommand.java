package io.rrdma.cli.echo;

import io.rrdma.reactor.RdmaServer;
import java.io.IOException;
import java.io.OutputStream;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code rrdma serve}. */
@Command(
    name = "serve",
    description = "Run an echo service. On SIGTERM or SIGINT it lets open calls finish.")
public final class ServeCommand implements Callable<Integer> {
  static final String READY = "listening on ";

  @Mixin private Echo echo = new Echo("");

  /** So that the demo's server does not outlive a demo that is killed. */
  @Option(names = "--until-input-ends", hidden = true)
  private boolean untilInputEnds;

  @Override
  public Integer call() throws IOException {
    try (RdmaServer server = echo.serve()) {
      Runtime.getRuntime().addShutdownHook(new Thread(() -> drain(server)));
      System.out.println(READY + server.address());
      if (untilInputEnds) {
        System.in.transferTo(OutputStream.nullOutputStream());
      } else {
        server.onClose().block();
      }
    }
    return 0;
  }

  private static void drain(RdmaServer server) {
    boolean[] closed = {false};
    server.onClose().subscribe(null, _ -> closed[0] = true, () -> closed[0] = true);
    if (!closed[0]) {
      server.drain().block();
      server.close();
      // A signal is the usual way to stop a server, but the JVM would report it as a failure.
      Runtime.getRuntime().halt(0);
    }
  }
}

package io.rrdma.cli.qualify;

import io.rrdma.cli.console.CommandFailure;
import io.rrdma.cli.console.Console;
import io.rrdma.cli.console.TransportOptions;
import io.rrdma.cli.doctor.DevicePath;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import org.jspecify.annotations.Nullable;

/** The perftest program that the listener runs for its client, one at a time. */
final class PerftestServer implements AutoCloseable {
  private final TransportOptions options;
  private @Nullable Offspring running;

  PerftestServer(TransportOptions options) {
    this.options = options;
  }

  /** Returns the port. */
  synchronized int start(Perftest.Job job, @Nullable DevicePath path) {
    close();
    if (path == null) {
      throw new CommandFailure("this end knows no RDMA device for it");
    }
    Station.require(
        job.program().isInstalled(), "not installed here (Debian: apt-get install perftest)");
    int port = freePort();
    running = new Offspring(job.command(path, port, options));
    return port;
  }

  /** Returns its last words if it has failed, and else nothing. */
  synchronized String stop() {
    String words =
        running == null || running.isAlive() || running.succeeded() ? "" : running.lastWords();
    close();
    return words;
  }

  @Override
  public synchronized void close() {
    if (running != null) {
      running.close();
      running = null;
    }
  }

  /** An iWARP device's ports are TCP's. */
  private static int freePort() {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    } catch (IOException e) {
      throw new CommandFailure(Console.describe(e), e);
    }
  }
}

package io.rrdma.cli.echo;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rrdma.cli.console.ChildJvm;
import io.rrdma.cli.console.CommandFailure;
import io.rrdma.cli.console.CompilerTime;
import io.rrdma.cli.console.Console;
import io.rrdma.cli.console.Report;
import io.rrdma.cli.console.Seconds;
import io.rrdma.cli.console.Sizes;
import io.rrdma.reactor.RdmaClient;
import io.rrdma.verbs.report.Text;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestInputStream;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.function.LongPredicate;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code rrdma demo}. */
@Command(
    name = "demo",
    description = "Start a server process, stream a file there and back, and time calls to it.")
public final class DemoCommand implements Callable<Integer> {
  record Result(
      String engine,
      String file,
      long bytes,
      String sha256,
      long count,
      long p50Ns,
      long p99Ns,
      boolean warm) {}

  /** The server's process. */
  static final class Server {
    private Server() {}

    public static void main(String[] args) {
      System.exit(Console.commandLine(new ServeCommand()).execute(args));
    }
  }

  @Parameters(arity = "0..1", paramLabel = "FILE", description = "Default: the README.")
  private Path file = Path.of(System.getProperty("rrdma.home", ""), "README.md");

  @Option(
      names = "--address",
      paramLabel = "ADDRESS",
      description = "Where the server listens. Default: a new shm:// name.")
  private String address = "shm://demo-" + UUID.randomUUID().toString().substring(0, 8);

  @Option(
      names = "--warm-up",
      paramLabel = "TIME",
      converter = Seconds.class,
      description = "The longest warm-up. It ends sooner once the compilers rest. Default: 20s.")
  private Duration warmUp = Duration.ofSeconds(20);

  @Mixin private Report report = new Report();

  @Override
  public Integer call() throws IOException, NoSuchAlgorithmException {
    if (Files.isDirectory(file)) {
      throw new CommandFailure(file + " is a directory: name a file");
    }
    try (InputStream in = Files.newInputStream(file)) {
      Process server =
          new ProcessBuilder(
                  ChildJvm.command(List.of(), Server.class, "--until-input-ends", "--", address))
              .redirectError(ProcessBuilder.Redirect.INHERIT)
              .start();
      try {
        String line =
            server
                .inputReader(UTF_8)
                .lines()
                .filter(text -> text.startsWith(ServeCommand.READY))
                .findFirst()
                .orElse(null);
        if (line == null) {
          return Math.clamp(
              server.onExit().join().exitValue(),
              Console.FAILURE,
              Console.USAGE); // It has said why.
        }
        report.progress("Started a server in process " + server.pid() + ", " + line);
        show(line.substring(ServeCommand.READY.length()), server.toHandle(), in);
        return 0;
      } finally {
        server.getOutputStream().close();
        server.onExit().completeOnTimeout(server, 10, TimeUnit.SECONDS).join().destroyForcibly();
      }
    }
  }

  private void show(String server, ProcessHandle serverJvm, InputStream in)
      throws IOException, NoSuchAlgorithmException {
    MessageDigest sent = MessageDigest.getInstance("SHA-256");
    MessageDigest received = MessageDigest.getInstance("SHA-256");
    try (RdmaClient client = new Echo(server).client()) {
      long bytes =
          Piping.through(
              client,
              new DigestInputStream(in, sent),
              new DigestOutputStream(OutputStream.nullOutputStream(), received));
      String digest = HexFormat.of().formatHex(received.digest());
      if (!digest.equals(HexFormat.of().formatHex(sent.digest()))) {
        throw new CommandFailure(file + " came back changed, which is a bug in Reactor RDMA");
      }
      report.progress("Warming up both JVMs");
      CompilerTime here = new CompilerTime(ProcessHandle.current());
      CompilerTime there = new CompilerTime(serverJvm);
      WarmTrips last =
          WarmTrips.measure(
              () -> RoundTrips.measure(client, 64, until(WarmTrips.ROUND)),
              () -> here.ns() + there.ns(),
              warmUp);
      RoundTrips trips = last.trips();
      report.print(
          new Result(
              trips.engine(),
              file.toString(),
              bytes,
              digest,
              trips.count(),
              trips.p50Ns(),
              trips.p99Ns(),
              last.warm()),
          out -> {
            out.println("engine  " + trips.engine());
            out.println(
                "Flux    %s (%s) went there and back, identical: SHA-256 %s"
                    .formatted(
                        Text.printable(String.valueOf(file.getFileName())),
                        Sizes.format(bytes),
                        digest));
            out.println("Mono    " + last.text());
          });
    }
  }

  private static LongPredicate until(Duration length) {
    long endNs = System.nanoTime() + length.toNanos();
    return _ -> System.nanoTime() - endNs < 0;
  }
}

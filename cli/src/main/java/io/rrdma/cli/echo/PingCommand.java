package io.rrdma.cli.echo;

import io.rrdma.cli.console.CommandFailure;
import io.rrdma.cli.console.Report;
import io.rrdma.cli.console.Sizes;
import io.rrdma.reactor.RdmaClient;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code rrdma ping}. */
@Command(name = "ping", description = "Time round trips to 'rrdma serve', with no warm-up.")
public final class PingCommand implements Runnable {
  /** The request, its encoded form, and the reply in both forms. */
  private static final int COPIES = 4;

  @Mixin private Echo echo = new Echo("");

  @Option(
      names = {"-c", "--count"},
      paramLabel = "N",
      converter = Sizes.Count.class,
      description = "Default: 10000, or as many as make 256 MiB.")
  private @Nullable Long count;

  @Option(
      names = {"-s", "--size"},
      paramLabel = "BYTES",
      converter = Sizes.Bytes.class,
      description = "Default: 64.")
  private int size = 64;

  @Mixin private Report report = new Report();

  @Override
  public void run() {
    if (size > Runtime.getRuntime().maxMemory() / COPIES) {
      throw new CommandFailure(
          "Messages of "
              + Sizes.format(size)
              + " need a larger heap: lower --size, or raise -Xmx in JAVA_OPTS");
    }
    long wanted = count != null ? count : Math.clamp((256 << 20) / Math.max(1, size), 1, 10_000);
    try (RdmaClient client = echo.client()) {
      RoundTrips trips = RoundTrips.measure(client, size, done -> done < wanted);
      report.print(trips, out -> out.println(trips.text()));
    }
  }
}

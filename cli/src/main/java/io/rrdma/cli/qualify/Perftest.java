package io.rrdma.cli.qualify;

import io.rrdma.cli.console.TransportOptions;
import io.rrdma.cli.doctor.DevicePath;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The programs of perftest that a run is compared with. No peer's text reaches a command line. */
enum Perftest {
  IB_SEND_LAT,
  IB_SEND_BW,
  IB_READ_BW;

  private static final int MOST_BYTES = 8 << 20;
  private static final int FEWEST_ITERATIONS = 100;
  private static final int MOST_ITERATIONS = 5_000_000;

  /** A row of results starts with the size and the iterations. */
  private static final Pattern ROW =
      Pattern.compile("(?m)^\\s*\\d+\\s+\\d+((?:[ \\t]+\\d+\\.\\d+){3,})");

  /** What both ends of a measurement must agree on. */
  record Job(Perftest program, int bytes, int iterations, boolean ipv6) {
    Job {
      Objects.requireNonNull(program, "program");
      if (bytes < 1
          || bytes > MOST_BYTES
          || iterations < FEWEST_ITERATIONS
          || iterations > MOST_ITERATIONS) {
        throw new IllegalArgumentException("The size or the iterations are out of range");
      }
    }

    /** The server's command, on this end's own device. The client's has the host as well. */
    List<String> command(DevicePath path, int port, TransportOptions options) {
      List<String> command = new ArrayList<>(List.of(program.file(), "-R", "-F"));
      command.addAll(List.of("-d", path.device(), "-i", String.valueOf(path.port().number())));
      command.addAll(List.of("-p", String.valueOf(port), "-s", String.valueOf(bytes)));
      command.addAll(List.of("-n", String.valueOf(iterations)));
      if (program != IB_SEND_LAT) {
        command.add("-N"); // Finding the peak takes the square of the iterations.
      }
      String trafficClass = options.given().getOrDefault("rrdma.transport.trafficClass", "0");
      if (Integer.parseInt(trafficClass) != 0) {
        command.addAll(List.of("-T", String.valueOf(Integer.parseInt(trafficClass))));
      }
      if (ipv6) {
        command.add("--ipv6-addr");
      }
      return command;
    }
  }

  /** A job of about so many iterations. */
  Job job(int bytes, long iterations, boolean ipv6) {
    return new Job(this, bytes, Math.clamp(iterations, FEWEST_ITERATIONS, MOST_ITERATIONS), ipv6);
  }

  String file() {
    return name().toLowerCase(Locale.ROOT);
  }

  boolean isInstalled() {
    return Stream.of(Objects.requireNonNullElse(System.getenv("PATH"), "").split(":"))
        .anyMatch(directory -> Files.isExecutable(Path.of(directory, file())));
  }

  /**
   * The result in a client's output: the median round trip in nanoseconds, or the mean bytes in a
   * second. perftest gives half a round trip in microseconds, and its "MB" is 2^20 bytes.
   */
  @Nullable Long figure(String output) {
    Matcher row = ROW.matcher(output);
    if (!row.find()) {
      return null;
    }
    String[] columns = row.group(1).strip().split("\\s+", -1);
    return this == IB_SEND_LAT
        ? Math.round(2e3 * Double.parseDouble(columns[2]))
        : Math.round((1 << 20) * Double.parseDouble(columns[1]));
  }
}

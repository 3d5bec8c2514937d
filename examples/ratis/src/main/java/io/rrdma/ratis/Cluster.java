package io.rrdma.ratis;

import io.rrdma.cm.Address;
import io.rrdma.ratis.store.Store;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.ratis.protocol.RaftGroup;
import org.apache.ratis.protocol.RaftPeerId;

/** Three server processes on this host. Each has its files and its logs in one directory. */
final class Cluster implements AutoCloseable {
  private static final int SIZE = 3;

  private final List<String> addresses;
  private final Path directory;
  private final Map<RaftPeerId, Process> processes = new HashMap<>();

  Cluster(List<String> addresses, Path directory) {
    this.addresses = addresses;
    this.directory = directory;
  }

  /** Takes the name of a software engine, or three addresses with commas between them. */
  static List<String> addresses(String choice) throws IOException {
    String name = choice.strip().toLowerCase(Locale.ROOT);
    if (name.equals("shm")) {
      String prefix = "shm://store-" + UUID.randomUUID().toString().substring(0, 8);
      return IntStream.range(0, SIZE).mapToObj(i -> prefix + "-" + Store.id(i)).toList();
    } else if (name.equals("iwarp")) {
      InetAddress loopback = InetAddress.ofLiteral("127.0.0.1");
      try (var a = new ServerSocket(0, 1, loopback);
          var b = new ServerSocket(0, 1, loopback);
          var c = new ServerSocket(0, 1, loopback)) {
        return Stream.of(a, b, c).map(free -> "iwarp://127.0.0.1:" + free.getLocalPort()).toList();
      }
    }
    String[] given = choice.split(",", -1);
    List<Address> parsed =
        given.length == SIZE ? Stream.of(given).map(Address::parse).distinct().toList() : List.of();
    if (parsed.size() != SIZE
        || parsed.stream().anyMatch(a -> a.port() == 0 && !a.scheme().equals("shm"))) {
      throw new IllegalArgumentException(
          "Give shm, iwarp, or three different addresses with commas between them and no port 0");
    }
    return parsed.stream().map(Address::toString).toList();
  }

  RaftGroup group() {
    return Store.group(addresses);
  }

  List<RaftPeerId> ids() {
    return IntStream.range(0, SIZE).mapToObj(Store::id).toList();
  }

  /** Starts the servers together, and waits until each listens. */
  void start(List<RaftPeerId> servers) throws IOException, InterruptedException {
    for (RaftPeerId id : servers) {
      processes.put(
          id,
          new ProcessBuilder(command(id))
              .redirectOutput(directory.resolve(id + ".out").toFile())
              .redirectError(Redirect.appendTo(directory.resolve(id + ".log").toFile()))
              .start());
    }
    for (RaftPeerId id : servers) {
      Waiting.until(
          id + " listens", () -> !process(id).isAlive() || output(id).contains(StoreProcess.READY));
      if (!process(id).isAlive()) {
        throw new IOException(id + " has ended. " + String.join(" ", output(id)));
      }
    }
  }

  /** With SIGKILL. */
  void kill(RaftPeerId id) {
    process(id).destroyForcibly().onExit().join();
  }

  /** Whether the server has got a snapshot from a leader since it last started. */
  boolean hasInstalledSnapshot(RaftPeerId id) throws IOException {
    return output(id).stream().anyMatch(line -> line.startsWith(StoreProcess.INSTALLED));
  }

  @Override
  public void close() {
    processes.keySet().forEach(this::kill);
  }

  private Process process(RaftPeerId id) {
    return Objects.requireNonNull(processes.get(id));
  }

  private List<String> output(RaftPeerId id) throws IOException {
    return Files.readAllLines(directory.resolve(id + ".out"));
  }

  /** The servers live for seconds, so they are set up to start fast. */
  private List<String> command(RaftPeerId id) {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-Xmx512m"));
    ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
        .filter(option -> !option.startsWith("-agentlib:jdwp")) // Its port is taken.
        .forEach(command::add);
    command.addAll(
        List.of("-cp", System.getProperty("java.class.path"), StoreProcess.class.getName()));
    command.addAll(
        List.of(String.valueOf(ids().indexOf(id)), directory.resolve(id.toString()).toString()));
    command.addAll(addresses);
    return command;
  }
}

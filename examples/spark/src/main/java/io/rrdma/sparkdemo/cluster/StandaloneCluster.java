package io.rrdma.sparkdemo.cluster;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A master, and a worker with room for two executors, all on the loopback address. Closing it, or
 * the JVM's exit, ends every process that it started and removes their files.
 */
public final class StandaloneCluster implements AutoCloseable {
  private static final long START_NS = TimeUnit.MINUTES.toNanos(3);
  private static final Pattern MASTER_READY = Pattern.compile("Starting Spark master at (\\S+)\n");
  private static final Pattern WORKER_READY = Pattern.compile("registered with master (\\S+)\n");
  private static final int LOG_LINES = 60;

  private final Path build;
  private final SparkHome home;
  private final List<Process> started = new ArrayList<>();
  private String master = "";
  private boolean closed;

  /** {@code build} is this module's {@code target} directory. */
  public StandaloneCluster(Path build) throws IOException {
    this.build = build;
    home = new SparkHome(Files.createTempDirectory("rrdma-spark-").toRealPath());
    Runtime.getRuntime().addShutdownHook(new Thread(this::close));
  }

  /** Starts the daemons, and returns the master's address. */
  public String start(boolean authenticate) throws IOException {
    List<String> settings = new ArrayList<>();
    settings.add("spark.master.rest.enabled false");
    settings.add("spark.ui.enabled false");
    settings.add("spark.executor.cores 1");
    // Else the two executors would read each other's files, and fetch nothing.
    settings.add("spark.shuffle.readHostLocalDisk false");
    settings.add("spark.scheduler.minRegisteredResourcesRatio 1");
    settings.add("spark.scheduler.maxRegisteredResourcesWaitingTime 3m");
    settings.add("spark.cores.max 2");
    if (authenticate) {
      settings.add("spark.authenticate true");
      settings.add("spark.authenticate.secret " + UUID.randomUUID());
    }
    home.layOut(build.resolve("spark/jars"), settings);
    master = daemon("master.Master", MASTER_READY);
    return daemon("worker.Worker", WORKER_READY, "--cores", "2", "--memory", "2g", master);
  }

  /** Starts {@code spark-submit}. The driver's log goes to a file, and its output to the caller. */
  public Process submit(Submission application) throws IOException {
    List<String> arguments = new ArrayList<>(List.of("--master", master));
    arguments.addAll(application.arguments(build, home.temporaryFiles()));
    return launch(
        home.sparkClass("org.apache.spark.deploy.SparkSubmit", arguments)
            .redirectError(home.directory().resolve("driver.log").toFile()));
  }

  /** Waits for a driver's end, and throws with the logs if it failed. */
  public void awaitSuccess(Process driver) throws IOException {
    if (driver.onExit().join().exitValue() != 0) {
      throw new IOException("The application failed.\n" + logs());
    }
  }

  /** The last lines that the latest driver and its executors have logged. */
  public String logs() throws IOException {
    StringBuilder logs = new StringBuilder(tail(home.directory().resolve("driver.log")));
    List<Path> applications = list(home.directory().resolve("work"));
    if (!applications.isEmpty()) {
      for (Path executor : list(applications.getLast())) {
        logs.append(tail(executor.resolve("stderr")));
      }
    }
    return logs.toString();
  }

  @Override
  public synchronized void close() {
    if (closed) {
      return;
    }
    closed = true;
    // Listed first: an executor that outlives its worker is nobody's descendant.
    List<ProcessHandle> executors = started.stream().flatMap(Process::descendants).toList();
    started.reversed().forEach(process -> end(process.toHandle()));
    executors.forEach(StandaloneCluster::end);
    try (Stream<Path> files = Files.walk(home.directory())) {
      for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(file);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private String daemon(String name, Pattern ready, String... more) throws IOException {
    List<String> arguments =
        new ArrayList<>(List.of("--host", SparkHome.HOST, "--port", "0", "--webui-port", "0"));
    arguments.addAll(List.of(more));
    Path log = home.directory().resolve(name + ".log");
    Process daemon =
        launch(
            home.sparkClass("org.apache.spark.deploy." + name, arguments)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile()));
    for (long startNs = System.nanoTime(); System.nanoTime() - startNs < START_NS; ) {
      Matcher found = ready.matcher(Files.readString(log, ISO_8859_1));
      if (found.find()) {
        return found.group(1);
      } else if (!daemon.isAlive()) {
        break;
      }
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(50));
    }
    throw new IOException("Spark's " + name + " did not start.\n" + tail(log));
  }

  private synchronized Process launch(ProcessBuilder command) throws IOException {
    if (closed) {
      throw new IOException("The cluster is closed");
    }
    started.add(command.start());
    return started.getLast();
  }

  private static void end(ProcessHandle process) {
    process.destroy();
    process.onExit().completeOnTimeout(process, 15, TimeUnit.SECONDS).join();
    process.destroyForcibly();
    process.onExit().completeOnTimeout(process, 15, TimeUnit.SECONDS).join();
  }

  private static List<Path> list(Path directory) throws IOException {
    try (Stream<Path> entries = Files.list(directory)) {
      return entries.sorted().toList();
    }
  }

  private String tail(Path log) throws IOException {
    List<String> lines =
        Files.notExists(log)
            ? List.of()
            : Files.readAllLines(log, ISO_8859_1).stream()
                .filter(line -> !line.matches("\tat (org\\.apache|scala|java|io\\.netty)\\..*"))
                .toList();
    return "--- %s\n%s\n"
        .formatted(
            home.directory().relativize(log),
            String.join("\n", lines.subList(Math.max(0, lines.size() - LOG_LINES), lines.size())));
  }
}

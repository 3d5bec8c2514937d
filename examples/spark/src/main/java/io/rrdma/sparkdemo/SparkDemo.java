package io.rrdma.sparkdemo;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rrdma.sparkdemo.cluster.StandaloneCluster;
import io.rrdma.sparkdemo.cluster.Submission;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Runs three jobs on a cluster of its own, with Spark's shuffle and then with ours, and compares
 * their results. With {@code fetch} it runs the benchmark's job once for each line of its input.
 */
public final class SparkDemo {
  private static final String JOBS = "io.rrdma.sparkdemo.jobs.";
  private static final Path JAR =
      Path.of(System.getProperty("java.class.path")).toAbsolutePath().normalize();

  private SparkDemo() {}

  public static void main(String[] args) {
    boolean fetch = args.length == 2 && args[0].equals("fetch");
    List<String> shuffles = List.of(args).subList(fetch ? 1 : 0, args.length);
    if (!Submission.SHUFFLES.containsAll(shuffles)) {
      System.err.println("Usage: examples/run spark [shm] [iwarp]");
      System.err.println("       examples/run spark fetch stock|shm|iwarp");
      System.exit(2);
    }
    try (StandaloneCluster cluster = new StandaloneCluster(JAR.resolveSibling(""))) {
      if (fetch) {
        cluster.start(false);
        fetch(cluster, shuffles.getFirst());
      } else {
        System.out.println("A master and a worker run at " + cluster.start(true));
        compare(cluster, shuffles.isEmpty() ? List.of("shm", "iwarp") : shuffles);
      }
    } catch (IOException e) {
      System.err.println(e.getMessage());
      System.exit(1);
    }
  }

  private static void compare(StandaloneCluster cluster, List<String> shuffles) throws IOException {
    List<String> expected = results(cluster, Submission.STOCK);
    for (String shuffle : shuffles) {
      if (!results(cluster, shuffle).equals(expected)) {
        throw new IOException("The results on " + shuffle + " differ from the stock shuffle's");
      }
      System.out.println("  The results are the stock shuffle's.");
    }
  }

  private static List<String> results(StandaloneCluster cluster, String shuffle)
      throws IOException {
    System.out.println("Shuffle: " + shuffle);
    Process driver =
        cluster.submit(
            new Submission(JAR, JOBS + "ThreeJobs", shuffle, Submission.QUICK_START, List.of()));
    List<String> results = new ArrayList<>();
    for (String line; (line = driver.inputReader(UTF_8).readLine()) != null; ) {
      System.out.println("  " + line);
      if (line.contains("checksum")) {
        results.add(line);
      }
    }
    cluster.awaitSuccess(driver);
    return results;
  }

  private static void fetch(StandaloneCluster cluster, String shuffle) throws IOException {
    // The data is random. Spark's attempt to compress it would be most of the job.
    List<String> settings = List.of("spark.shuffle.compress=false");
    Process driver = cluster.submit(new Submission(JAR, JOBS + "FetchJob", shuffle, "", settings));
    Thread.ofPlatform().daemon().start(() -> forwardInput(driver));
    driver.getInputStream().transferTo(System.out);
    cluster.awaitSuccess(driver);
  }

  private static void forwardInput(Process driver) {
    try (OutputStream input = driver.getOutputStream()) {
      for (int next; (next = System.in.read()) >= 0; input.flush()) {
        input.write(next);
      }
    } catch (IOException _) {
      // The driver has ended, and its status says why.
    }
  }
}

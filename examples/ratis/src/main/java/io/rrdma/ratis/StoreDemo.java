package io.rrdma.ratis;

import io.rrdma.verbs.RdmaException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.ratis.util.FileUtils;

/** Runs a {@link Failover} in a temporary directory, which is kept if it fails. */
public final class StoreDemo {
  private static final String USAGE =
      "Usage: examples/run ratis [shm|iwarp|ADDRESS,ADDRESS,ADDRESS]";

  private StoreDemo() {}

  public static void main(String[] args) throws IOException, InterruptedException {
    List<String> addresses;
    try {
      addresses =
          Cluster.addresses(
              args.length == 0 ? "shm" : String.join(",", args).replaceAll(",+", ","));
    } catch (IllegalArgumentException | RdmaException e) {
      System.err.println(e.getMessage() + "\n" + USAGE);
      System.exit(2);
      return;
    }
    Path directory = Files.createTempDirectory("rrdma-ratis-");
    System.getProperties()
        .putIfAbsent("org.slf4j.simpleLogger.logFile", directory.resolve("client.log").toString());
    try (Cluster cluster = new Cluster(addresses, directory)) {
      Failover.run(cluster, System.out::println);
    } catch (IOException e) {
      System.err.println(e.getMessage() + " (the logs are in " + directory + ")");
      System.exit(1);
    }
    FileUtils.deleteFully(directory);
    System.exit(0);
  }
}

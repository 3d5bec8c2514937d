package io.rrdma.sparkdemo.cluster;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * What {@code spark-submit} is told.
 *
 * @param shuffle one of {@link #SHUFFLES}
 * @param jvmOptions for the driver and the executors
 * @param settings each as {@code key=value}
 */
public record Submission(
    Path jar, String mainClass, String shuffle, String jvmOptions, List<String> settings) {
  /** Spark's own shuffle. */
  public static final String STOCK = "stock";

  public static final List<String> SHUFFLES = List.of(STOCK, "shm", "iwarp");

  /** For a JVM that ends before its best compiler would pay. */
  public static final String QUICK_START = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC";

  List<String> arguments(Path build, String clusterOptions) {
    List<String> words = new ArrayList<>();
    String flags = jvmOptions + " " + clusterOptions;
    if (!shuffle.equals(STOCK)) {
      words.addAll(List.of("--jars", build.resolve("rrdma-spark-all.jar").toString()));
      words.addAll(List.of("--conf", "spark.shuffle.manager=io.rrdma.spark.RdmaShuffleManager"));
      flags += " --add-exports=java.base/jdk.internal.misc=ALL-UNNAMED";
    }
    if (shuffle.equals("iwarp")) { // Left alone, executors on one host choose shm.
      words.addAll(List.of("--conf", "spark.shuffle.rrdma.engine=iwarp"));
    }
    words.addAll(List.of("--driver-java-options", flags));
    words.addAll(List.of("--conf", "spark.executor.extraJavaOptions=" + flags));
    settings.forEach(setting -> words.addAll(List.of("--conf", setting)));
    words.addAll(List.of("--class", mainClass, jar.toString()));
    return words;
  }
}

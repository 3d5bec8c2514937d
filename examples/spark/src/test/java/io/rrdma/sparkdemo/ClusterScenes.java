package io.rrdma.sparkdemo;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.rrdma.sparkdemo.jobs.Checksum;
import io.rrdma.sparkdemo.jobs.ManagerCounters;
import io.rrdma.sparkdemo.jobs.ShuffleReads;
import io.rrdma.sparkdemo.jobs.ThreeJobs;
import java.io.IOException;
import java.lang.reflect.RecordComponent;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;

/** The application of {@link ClusterCheck}. It judges nothing, and prints what it sees. */
public final class ClusterScenes {
  /** What must be zero once Spark has dropped its shuffles. */
  static final List<String> HELD =
      List.of(
          "mappings",
          "mappedBytes",
          "grants",
          "bufferBytes",
          "registeredBytes",
          "openFiles",
          "kernelShuffleMappings",
          "kernelShuffleDescriptors");

  private final JavaSparkContext spark;
  private final ShuffleReads reads;
  private int cleaned;

  private ClusterScenes(JavaSparkContext spark) {
    this.spark = spark;
    reads = ShuffleReads.of(spark);
  }

  public static void main(String[] args) throws Exception {
    try (SparkSession session = SparkSession.builder().getOrCreate()) {
      new ClusterScenes(JavaSparkContext.fromSparkContext(session.sparkContext())).play(session);
    }
  }

  private void play(SparkSession session) throws Exception {
    scene("sort", () -> ThreeJobs.sort(spark));
    scene("aggregation", () -> ThreeJobs.aggregation(spark));
    scene("join", () -> ThreeJobs.skewedJoin(session));
    scene("empty", () -> HardShuffles.emptyPartitions(spark));
    scene("noRows", () -> HardShuffles.noRows(spark));
    scene("2000", () -> HardShuffles.manyPartitions(spark, 2000));
    scene("2001", () -> HardShuffles.manyPartitions(spark, 2001));
    scene("64m", () -> HardShuffles.oneLargeBlock(spark, 64));
    scene("208m", () -> HardShuffles.oneLargeBlock(spark, 208));
    print("before", settled());
    scene("fifty", this::fiftyShuffles);
    print("after", settled());
    boolean ours = !ManagerCounters.read(spark).isEmpty();
    scene("killed", () -> HardShuffles.killedDuringFetch(spark, ours));
    print("end", settled());
  }

  /** Prints the job's result, Spark's metrics for it, and by how much our gauges have grown. */
  private void scene(String name, Callable<?> job) throws Exception {
    Map<String, Long> before = ManagerCounters.read(spark);
    System.out.println(name + ".result=" + job.call());
    ShuffleReads.Totals totals = reads.take();
    for (RecordComponent metric : totals.getClass().getRecordComponents()) {
      System.out.println(name + "." + metric.getName() + "=" + metric.getAccessor().invoke(totals));
    }
    Map<String, Long> growth = ManagerCounters.read(spark);
    growth.replaceAll((gauge, value) -> value - before.get(gauge));
    print(name, growth);
  }

  private List<Checksum> fiftyShuffles() throws TimeoutException {
    List<Checksum> results = new ArrayList<>();
    Map<String, Long> peak = new HashMap<>();
    for (int number = 0; number < 50; number++) {
      results.add(HardShuffles.oneOfMany(spark, number));
      if (peak.getOrDefault("kernelShuffleMappings", 0L) == 0 && number % 2 == 0) {
        peak = held();
      }
    }
    print("during", peak);
    return results;
  }

  /** Has Spark drop all shuffles, as it does with unreachable ones, and waits until all is free. */
  private Map<String, Long> settled() throws InterruptedException, TimeoutException {
    for (int end = spark.sc().newShuffleId(); cleaned < end; cleaned++) {
      spark.sc().cleaner().get().doCleanupShuffle(cleaned, true);
    }
    for (long startNs = System.nanoTime(); ; Thread.sleep(200)) {
      Map<String, Long> held = held();
      if (HELD.stream().allMatch(name -> held.getOrDefault(name, 0L) == 0)
          || System.nanoTime() - startNs > TimeUnit.SECONDS.toNanos(30)) {
        return held;
      }
    }
  }

  private Map<String, Long> held() throws TimeoutException {
    Map<String, Long> held = ManagerCounters.sum(spark, ClusterScenes::asTheKernelSeesIt);
    held.putAll(ManagerCounters.read(spark));
    return held;
  }

  private static Map<String, Long> asTheKernelSeesIt() throws IOException {
    List<String> mappings = Files.readAllLines(Path.of("/proc/self/maps"), ISO_8859_1);
    List<String> descriptors;
    try (Stream<Path> open = Files.list(Path.of("/proc/self/fd"))) {
      descriptors = open.flatMap(ClusterScenes::target).toList();
    }
    return Map.of(
        "kernelShuffleMappings", count(mappings, "/blockmgr-"),
        "kernelShuffleDescriptors", count(descriptors, "/blockmgr-"),
        "kernelShmMappings", count(mappings, "/dev/shm/"),
        "kernelDescriptors", (long) descriptors.size());
  }

  private static Stream<String> target(Path descriptor) {
    try {
      return Stream.of(Files.readSymbolicLink(descriptor).toString());
    } catch (IOException closed) {
      return Stream.empty();
    }
  }

  private static long count(List<String> lines, String part) {
    return lines.stream().filter(line -> line.contains(part)).count();
  }

  private static void print(String scene, Map<String, Long> figures) {
    figures.forEach((name, value) -> System.out.println(scene + "." + name + "=" + value));
  }
}

package io.rrdma.sparkdemo;

import static io.rrdma.sparkdemo.jobs.ThreeJobs.bytes;
import static io.rrdma.sparkdemo.jobs.ThreeJobs.numbers;

import io.rrdma.sparkdemo.jobs.Checksum;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.util.CollectionAccumulator;
import scala.Tuple2;

/**
 * Shuffles at the edges, under Spark's default limits. A stage's first two tasks go to different
 * executors, so each of these has remote blocks.
 */
final class HardShuffles {
  private static final int ROW_BYTES = 64 << 10;
  private static final int ROWS_IN_MIB = 16;

  private HardShuffles() {}

  /** Only the first two maps have rows, and those only for three partitions in 64. */
  static Checksum emptyPartitions(JavaSparkContext spark) {
    return checksum(
        numbers(spark, 80, 8)
            .filter(n -> n < 20)
            .mapToPair(n -> new Tuple2<>((int) (n % 3) * 30, bytes(n, 10)))
            .partitionBy(new HashPartitioner(64)));
  }

  static Checksum noRows(JavaSparkContext spark) {
    return checksum(blocks(spark, 4, 4, 0, 1));
  }

  /** A few tasks read all partitions, each by itself, since 2,000 tasks would take long. */
  static Checksum manyPartitions(JavaSparkContext spark, int partitions) {
    return checksum(blocks(spark, 4, partitions, 2, 100).coalesce(4));
  }

  /** One task reads two blocks, of which one is remote. */
  static Checksum oneLargeBlock(JavaSparkContext spark, int mebibytes) {
    return checksum(blocks(spark, 2, 1, mebibytes * ROWS_IN_MIB, ROW_BYTES));
  }

  /** Blocks of 1 MiB if the number is even, and else of 100 bytes. */
  static Checksum oneOfMany(JavaSparkContext spark, int number) {
    return checksum(
        number % 2 == 0
            ? blocks(spark, 2, 2, ROWS_IN_MIB, ROW_BYTES)
            : blocks(spark, 2, 2, 1, 100));
  }

  /**
   * The victim is the executor with the most map outputs, so at least six blocks of 16 MiB for each
   * reader. The other's reader kills it on seeing the first row from there. With 48 MiB in flight,
   * it has not yet asked for the last two blocks.
   */
  static Checksum killedDuringFetch(JavaSparkContext spark, boolean kill) {
    int maps = 12;
    CollectionAccumulator<Long> writers = spark.sc().collectionAccumulator();
    JavaPairRDD<Integer, Tuple2<Long, byte[]>> shuffled =
        numbers(spark, maps, maps)
            .flatMapToPair(
                map -> {
                  long process = ProcessHandle.current().pid();
                  writers.add(process);
                  return IntStream.range(0, 2 * 16 * ROWS_IN_MIB)
                      .mapToObj(
                          i ->
                              new Tuple2<>(
                                  i % 2, new Tuple2<>(process, bytes(map << 32 | i, ROW_BYTES))))
                      .iterator();
                })
            .partitionBy(new HashPartitioner(3));
    shuffled.keys().collectPartitions(new int[] {2}); // It is empty, so only the maps do anything.
    List<Long> processes = writers.value().stream().sorted().toList();
    long victim = kill ? processes.get(maps / 2) : -1;
    return checksum(
        shuffled.mapValues(
            row -> {
              if (row._1() == victim
                  && victim != ProcessHandle.current().pid()
                  && TaskContext.get().stageAttemptNumber() == 0) {
                ProcessHandle.of(victim).ifPresent(HardShuffles::kill);
              }
              return row._2();
            }));
  }

  private static void kill(ProcessHandle executor) {
    executor.destroyForcibly();
    executor.onExit().orTimeout(1, TimeUnit.MINUTES).join();
  }

  private static JavaPairRDD<Integer, byte[]> blocks(
      JavaSparkContext spark, int maps, int partitions, int rowsInBlock, int rowBytes) {
    return numbers(spark, (long) maps * partitions * rowsInBlock, maps)
        .mapToPair(n -> new Tuple2<>((int) (n % partitions), bytes(n, rowBytes)))
        .partitionBy(new HashPartitioner(partitions));
  }

  private static Checksum checksum(JavaPairRDD<Integer, byte[]> rows) {
    return Checksum.of(rows.map(row -> Checksum.mix(row._1()) + Arrays.hashCode(row._2())));
  }
}

package io.rrdma.sparkdemo.jobs;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.rdd.ShuffledRDD;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.execution.UnsafeRowSerializer;
import scala.Tuple2;

/**
 * A job that does little but fetch. For each line of input it writes a new shuffle of 512 MiB, in
 * blocks of 4 MiB, and then reads it. It prints the time of the reading job, and how long that
 * job's tasks waited for blocks, both in nanoseconds. The line {@code rehearse} has it read the
 * shuffle several times first, for the compilers' sake.
 */
public final class FetchJob {
  private static final int MAPS = 16;
  private static final int REHEARSED_READS = 12;
  private static final int REDUCERS = 8;
  private static final int ROW_BYTES = 64 << 10;

  /** As many longs as fill a row, beside the bit that each has for being null. */
  private static final int FIELDS = ROW_BYTES * 8 / (Long.SIZE + 1);

  private static final int ROWS_OF_A_MAP = 64 * REDUCERS;
  private static final long ROWS = (long) MAPS * ROWS_OF_A_MAP;

  private FetchJob() {}

  public static void main(String[] args) throws IOException, TimeoutException {
    try (JavaSparkContext spark = new JavaSparkContext(new SparkConf());
        BufferedReader cues = new BufferedReader(new InputStreamReader(System.in, UTF_8))) {
      ShuffleReads reads = ShuffleReads.of(spark);
      for (String cue; (cue = cues.readLine()) != null; ) {
        JavaPairRDD<Integer, UnsafeRow> shuffled = shuffle(spark);
        // The last partition is empty, so this runs the map stage and fetches nothing.
        shuffled.values().collectPartitions(new int[] {REDUCERS});
        for (int i = 0; cue.equals("rehearse") && i < REHEARSED_READS; i++) {
          read(shuffled);
        }
        reads.take();
        long startNs = System.nanoTime();
        long sum = read(shuffled);
        long jobNs = System.nanoTime() - startNs;
        ShuffleReads.Totals read = reads.take();
        if (sum != ROWS * (ROWS + 1) / 2 || read.remoteBytes() == 0 || read.failedTasks() > 0) {
          throw new IllegalStateException("The job went wrong: a sum of " + sum + ", and " + read);
        }
        shuffled.rdd().cleanShuffleDependencies(true);
        System.out.println(jobNs + " " + TimeUnit.MILLISECONDS.toNanos(read.fetchWaitMs()));
      }
    }
  }

  private static long read(JavaPairRDD<Integer, UnsafeRow> shuffled) {
    return shuffled.mapPartitions(rows -> List.of(check(rows)).iterator()).reduce(Long::sum);
  }

  /** Rows in the format of Spark SQL's shuffles, which is the cheapest to read. */
  private static JavaPairRDD<Integer, UnsafeRow> shuffle(JavaSparkContext spark) {
    JavaPairRDD<Integer, UnsafeRow> shuffled =
        ThreeJobs.numbers(spark, MAPS, MAPS)
            .flatMapToPair(FetchJob::rows)
            .partitionBy(new HashPartitioner(REDUCERS + 1));
    ((ShuffledRDD<?, ?, ?>) shuffled.rdd()).setSerializer(new UnsafeRowSerializer(FIELDS, null));
    return shuffled;
  }

  private static Iterator<Tuple2<Integer, UnsafeRow>> rows(long map) {
    UnsafeRow row = new UnsafeRow(FIELDS);
    row.pointTo(ThreeJobs.bytes(map, ROW_BYTES), ROW_BYTES);
    return IntStream.range(0, ROWS_OF_A_MAP)
        .mapToObj(
            i -> {
              row.setLong(0, map * ROWS_OF_A_MAP + i + 1);
              row.setLong(FIELDS - 1, row.getLong(0));
              return new Tuple2<>(i % REDUCERS, row.copy());
            })
        .iterator();
  }

  /** Sums the rows' numbers, which stand at both ends of each. */
  private static long check(Iterator<Tuple2<Integer, UnsafeRow>> rows) {
    long sum = 0;
    while (rows.hasNext()) {
      UnsafeRow row = rows.next()._2();
      if (row.getSizeInBytes() != ROW_BYTES || row.getLong(0) != row.getLong(FIELDS - 1)) {
        throw new IllegalStateException("A row came damaged");
      }
      sum += row.getLong(0);
    }
    return sum;
  }
}

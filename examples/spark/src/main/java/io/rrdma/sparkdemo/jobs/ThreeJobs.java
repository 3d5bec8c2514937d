package io.rrdma.sparkdemo.jobs;

import java.io.IOException;
import java.util.Arrays;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.TimeoutException;
import java.util.stream.LongStream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import scala.Tuple2;

/** A sort, an aggregation and a skewed join. They are plain Spark, and know nothing of us. */
public final class ThreeJobs {
  private static final int MAPS = 8;

  private ThreeJobs() {}

  public static void main(String[] args) throws IOException, TimeoutException {
    try (SparkSession session = SparkSession.builder().getOrCreate()) {
      JavaSparkContext spark = JavaSparkContext.fromSparkContext(session.sparkContext());
      ShuffleReads reads = ShuffleReads.of(spark);
      System.out.println("sort: " + sort(spark));
      System.out.println("aggregation: " + aggregation(spark));
      System.out.println("skewed join: " + skewedJoin(session));
      System.out.printf("Spark counts %,d remote bytes.%n", reads.take().remoteBytes());
      Map<String, Long> ours = ManagerCounters.read(spark);
      if (!ours.isEmpty()) {
        System.out.printf(
            "We fetched %,d on shm and %,d on iwarp: %,d by one-sided reads, and %,d in messages.%n",
            ours.get("bytesOnShm"),
            ours.get("bytesOnIwarp"),
            ours.get("bytesRead"),
            ours.get("bytesReceived"));
      }
    }
  }

  /** Blocks of about 1 MiB. */
  public static Checksum sort(JavaSparkContext spark) {
    return Checksum.inOrder(
        numbers(spark, 32_000, MAPS)
            .mapToPair(n -> new Tuple2<>(Checksum.mix(n), bytes(n, 1000)))
            .sortByKey(true, 4)
            .map(row -> row._1() + Arrays.hashCode(row._2())));
  }

  /** Blocks of a few KiB. */
  public static Checksum aggregation(JavaSparkContext spark) {
    return Checksum.of(
        numbers(spark, 200_000, MAPS)
            .mapToPair(n -> new Tuple2<>(Checksum.mix(n) % 2000, n))
            .reduceByKey(Long::sum, 16)
            .map(row -> Checksum.mix(row._1()) + row._2()));
  }

  /** Half of the orders have one customer, so adaptive execution splits that partition. */
  public static String skewedJoin(SparkSession session) {
    session.conf().set("spark.sql.shuffle.partitions", 16);
    session.conf().set("spark.sql.autoBroadcastJoinThreshold", -1);
    session.conf().set("spark.sql.adaptive.advisoryPartitionSizeInBytes", "1m");
    session.conf().set("spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes", "1m");
    String query =
        """
        SELECT /*+ MERGE(o) */ xxhash64(o.id, note, name)
        FROM (SELECT id, IF(id % 2 = 0, 0, id % 5000) AS customer, sha1(string(id)) AS note
              FROM range(0, 200000, 1, 8)) o
        JOIN (SELECT id, md5(string(id)) AS name FROM range(0, 5000, 1, 4)) c ON customer = c.id
        """;
    Dataset<Row> joined = session.sql(query);
    Checksum result =
        Checksum.of(joined.collectAsList().stream().map(row -> row.getLong(0)).iterator());
    boolean split = joined.queryExecution().executedPlan().toString().contains("skew=true");
    return result + (split ? ", with a skewed partition split" : ", with no partition split");
  }

  /** The numbers below {@code count}, made by so many tasks. */
  public static JavaRDD<Long> numbers(JavaSparkContext spark, long count, int tasks) {
    return spark
        .parallelize(LongStream.range(0, tasks).boxed().toList(), tasks)
        .flatMap(t -> LongStream.range(t * count / tasks, (t + 1) * count / tasks).iterator());
  }

  public static byte[] bytes(long seed, int length) {
    byte[] bytes = new byte[length];
    new SplittableRandom(seed).nextBytes(bytes);
    return bytes;
  }
}

package io.rrdma.sparkdemo.jobs;

import java.io.Serializable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.metrics.source.Source;
import scala.Tuple2;
import scala.jdk.javaapi.CollectionConverters;

/** Reads the shuffle manager's gauges, which are the source {@code rrdma} of Spark's metrics. */
public final class ManagerCounters {
  private static final int EXECUTORS = 2;

  /** Runs in an executor. */
  public interface Reading extends Serializable {
    Map<String, Long> take() throws Exception;
  }

  private ManagerCounters() {}

  /** The sums over both executors. There are none with the stock shuffle. */
  public static Map<String, Long> read(JavaSparkContext spark) throws TimeoutException {
    return sum(spark, ManagerCounters::gauges);
  }

  /** Takes a reading in each executor, and adds them up. */
  public static Map<String, Long> sum(JavaSparkContext spark, Reading reading)
      throws TimeoutException {
    Map<String, Map<String, Long>> byExecutor = new HashMap<>();
    // Two tasks go to two executors, unless one is still starting.
    for (long startNs = System.nanoTime(); byExecutor.size() < EXECUTORS; ) {
      if (System.nanoTime() - startNs > TimeUnit.MINUTES.toNanos(3)) {
        throw new TimeoutException("Only these executors run tasks: " + byExecutor.keySet());
      }
      spark
          .parallelize(List.of(1, 2), EXECUTORS)
          .map(_ -> new Tuple2<>(SparkEnv.get().executorId(), reading.take()))
          .collect()
          .forEach(answer -> byExecutor.put(answer._1(), answer._2()));
    }
    Map<String, Long> sums = new TreeMap<>();
    byExecutor.values().forEach(one -> one.forEach((name, n) -> sums.merge(name, n, Long::sum)));
    return sums;
  }

  private static Map<String, Long> gauges() {
    Map<String, Long> values = new HashMap<>();
    for (Source source :
        CollectionConverters.asJava(SparkEnv.get().metricsSystem().getSourcesByName("rrdma"))) {
      source
          .metricRegistry()
          .getGauges()
          .forEach((name, gauge) -> values.put(name, (Long) gauge.getValue()));
    }
    return values;
  }
}

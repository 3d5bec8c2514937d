package io.rrdma.spark;

import io.rrdma.spark.node.ShuffleNode;
import io.rrdma.spark.node.ShuffleSettings;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.package$;
import org.apache.spark.shuffle.ShuffleHandle;
import org.apache.spark.shuffle.sort.SortShuffleManager;
import org.jspecify.annotations.Nullable;

/**
 * Spark's sort shuffle, with remote blocks fetched over Reactor RDMA. Name this class in {@code
 * spark.shuffle.manager}. Only Spark makes and calls it.
 */
public final class RdmaShuffleManager extends SortShuffleManager {
  private static final String SPARK_RELEASE = "4.3.";
  private static final String FLAG = "--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED";

  /** Only the driver has this. */
  private final @Nullable ExecutorDirectory directory;

  /** Only an executor has this. The one of local mode is the driver, and has nobody to ask. */
  private final @Nullable ShuffleNode node;

  /**
   * @throws IllegalArgumentException naming a setting that is unknown, bad or cannot be honoured
   * @throws IllegalStateException if this is another release of Spark, or the JVM lacks a flag
   */
  public RdmaShuffleManager(SparkConf conf, boolean isDriver) {
    requireFitting(
        package$.MODULE$.SPARK_VERSION(),
        Object.class
            .getModule()
            .isExported("jdk.internal.misc", RdmaShuffleManager.class.getModule()));
    super(conf);
    ShuffleSettings settings = new ShuffleSettings(conf);
    SparkEnv env = SparkEnv.get();
    directory = isDriver ? ExecutorDirectory.start(env.rpcEnv()) : null;
    node = isDriver ? null : ExecutorWiring.start(env, settings, shuffleBlockResolver());
  }

  @Override
  public <K, V, C> ShuffleHandle registerShuffle(int id, ShuffleDependency<K, V, C> dependency) {
    if (directory != null) {
      directory.follow(dependency.rdd().context());
    }
    return super.registerShuffle(id, dependency);
  }

  @Override
  public boolean unregisterShuffle(int shuffleId) {
    if (node != null) {
      node.drop(shuffleId);
    }
    return super.unregisterShuffle(shuffleId);
  }

  @Override
  public void stop() {
    if (node != null) {
      node.close();
    }
    super.stop();
  }

  static void requireFitting(String sparkVersion, boolean hasFlag) {
    if (!sparkVersion.startsWith(SPARK_RELEASE)) {
      throw new IllegalStateException(
          "RdmaShuffleManager needs Spark " + SPARK_RELEASE + "x, and this is " + sparkVersion);
    }
    if (!hasFlag) {
      throw new IllegalStateException(
          "RdmaShuffleManager needs the JVM flag "
              + FLAG
              + ": put it in both spark.driver.extraJavaOptions and spark.executor.extraJavaOptions");
    }
  }
}

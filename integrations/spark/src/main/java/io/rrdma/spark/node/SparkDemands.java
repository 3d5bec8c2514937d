package io.rrdma.spark.node;

import java.util.List;
import org.apache.spark.SparkConf;

/** Refuses those of Spark's settings that this shuffle would otherwise ignore. */
final class SparkDemands {
  private static final List<String> ENCRYPTION =
      List.of(
          "spark.network.crypto.enabled",
          "spark.authenticate.enableSaslEncryption",
          "spark.network.sasl.serverAlwaysEncrypt",
          "spark.ssl.rpc.enabled");

  private SparkDemands() {}

  static void check(SparkConf conf, boolean hasTls) {
    refuse(conf, "spark.shuffle.service.enabled", true, "only executors serve its blocks");
    refuse(conf, "spark.shuffle.push.enabled", true, "it fetches no merged blocks");
    refuse(conf, "spark.network.io.preferDirectBufs", false, "it fetches into direct memory");
    refuse(conf, "spark.shuffle.io.preferDirectBufs", false, "it fetches into direct memory");
    String chunks = "spark.shuffle.maxChunksBeingTransferred";
    if (conf.getLong(chunks, Long.MAX_VALUE) != Long.MAX_VALUE) {
      throw refusal(
          chunks, "it limits what it serves by " + ShuffleSettings.PREFIX + "maxMappedBytes");
    }
    if (!hasTls) {
      for (String key : ENCRYPTION) {
        refuse(
            conf,
            key,
            true,
            "it would send in clear. Give it TLS with "
                + ShuffleSettings.TRANSPORT
                + "tlsCert, tlsKey and tlsCa");
      }
    }
  }

  private static void refuse(SparkConf conf, String key, boolean value, String why) {
    if (conf.getBoolean(key, !value) == value) {
      throw refusal(key + "=" + value, why);
    }
  }

  private static IllegalArgumentException refusal(String setting, String why) {
    return new IllegalArgumentException("RdmaShuffleManager cannot honour " + setting + ": " + why);
  }
}

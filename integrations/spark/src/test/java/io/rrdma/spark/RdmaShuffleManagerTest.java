package io.rrdma.spark;

import static io.rrdma.spark.TestCluster.conf;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Await;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.scheduler.SparkListenerExecutorRemoved;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import scala.Tuple2;

class RdmaShuffleManagerTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "spark.shuffle.service.enabled=true",
        "spark.shuffle.push.enabled=TRUE",
        "spark.shuffle.maxChunksBeingTransferred=100",
        "spark.shuffle.io.preferDirectBufs=false",
        "spark.network.io.preferDirectBufs=false",
        "spark.network.crypto.enabled=true",
        "spark.authenticate.enableSaslEncryption= true",
        "spark.network.sasl.serverAlwaysEncrypt=true",
        "spark.ssl.rpc.enabled=true",
        "spark.shuffle.rrdma.engin=shm",
        "spark.shuffle.rrdma.engine=tcp",
        "spark.shuffle.rrdma.maxMappedBytes=lots",
        "spark.shuffle.rrdma.readThreshold=0",
        "spark.shuffle.rrdma.transport.lops=2",
        "spark.shuffle.rrdma.transport.loops=0",
        "spark.shuffle.rrdma.transport.threading=caller",
        "spark.shuffle.rrdma.transport.maxMessageBytes=4k",
        "spark.shuffle.rrdma.transport.tlsOneSided=true"
      })
  void aSettingIsRefusedByName(String setting) {
    assertRefused(setting.split("=", 2)[0], () -> new RdmaShuffleManager(conf(setting), true));
  }

  @Test
  void encryptionNeedsACertificateAndNotJustAnAuthority() {
    SparkConf conf = conf("spark.ssl.rpc.enabled=true", "transport.tlsCa=ca.crt");
    assertRefused("tlsCert", () -> new RdmaShuffleManager(conf, true));
  }

  @Test
  void anotherSparkOrAMissingFlagIsNamed() {
    assertRefused("this is 4.2.1", () -> RdmaShuffleManager.requireFitting("4.2.1", true));
    assertRefused("this is 4.30.0", () -> RdmaShuffleManager.requireFitting("4.30.0", true));
    assertRefused("--add-exports", () -> RdmaShuffleManager.requireFitting("4.3.1", false));
  }

  @Test
  void executorsOfOneHostTakeTheNextFreePort(@TempDir Path directory) {
    try (TestCluster cluster = new TestCluster(TestCluster.IWARP, directory)) {
      cluster.server();
      int taken = cluster.serverPort();
      assertRefused("" + taken, () -> cluster.server("port=" + taken, "spark.port.maxRetries=0"));
      cluster.server("port=" + taken);
      assertNotEquals(taken, cluster.serverPort());
    }
  }

  @Test
  void aLocalJobRunsAndItsDriverKnowsExecutorsUntilTheyAreRemoved() {
    SparkConf conf =
        conf(
            "spark.shuffle.manager=" + RdmaShuffleManager.class.getName(),
            "spark.driver.host=127.0.0.1",
            "spark.ui.enabled=false");
    try (JavaSparkContext spark = new JavaSparkContext("local", "test", conf)) {
      assertEquals(
          Map.of(0, 6, 1, 9),
          spark
              .parallelize(List.of(1, 2, 3, 4, 5), 2)
              .mapToPair(number -> new Tuple2<>(number % 2, number))
              .reduceByKey(Integer::sum)
              .collectAsMap());

      ExecutorDirectory.Remote directory = new ExecutorDirectory.Remote(spark.env());
      directory.enter("7", "127.0.0.1:7471");
      assertEquals(Optional.of("127.0.0.1:7471"), directory.find("7").toCompletableFuture().join());
      spark.sc().listenerBus().post(new SparkListenerExecutorRemoved(0, "7", "killed"));
      Await.until(
          "it is forgotten", () -> directory.find("7").toCompletableFuture().join().isEmpty());
    }
  }

  private static void assertRefused(String text, Executable start) {
    RuntimeException refusal = assertThrows(RuntimeException.class, start);
    assertTrue(refusal.getMessage().contains(text), refusal::toString);
  }
}

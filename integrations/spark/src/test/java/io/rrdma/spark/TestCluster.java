package io.rrdma.spark;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.rrdma.spark.node.ShuffleNode;
import io.rrdma.spark.node.ShuffleSettings;
import io.rrdma.spark.serve.ShuffleFiles;
import io.rrdma.spark.wire.Figure;
import io.rrdma.spark.wire.Membership;
import io.rrdma.testing.Await;
import io.rrdma.testing.TestEngine;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.SparkConf;

/** Executors' nodes in this JVM, with a map for a driver. Its close checks that nothing is left. */
final class TestCluster implements AutoCloseable {
  static final String SERVER = "1";
  static final String SECRET = "the-application's-secret";
  static final Membership APP = new Membership("app", SECRET);
  static final TestEngine IWARP = TestEngine.parse("iwarp");

  final Map<String, String> addresses = new ConcurrentHashMap<>();
  final TestBlocks blocks;
  private final TestEngine engine;
  private final List<ShuffleNode> nodes = new ArrayList<>();

  TestCluster(TestEngine engine, Path directory) {
    this.engine = engine;
    blocks = new TestBlocks(directory);
  }

  /** A key that does not start with {@code spark.} is one of ours. */
  static SparkConf conf(String... settings) {
    SparkConf conf = new SparkConf(false);
    for (String setting : settings) {
      String[] pair = setting.split("=", 2);
      conf.set(pair[0].startsWith("spark.") ? pair[0] : "spark.shuffle.rrdma." + pair[0], pair[1]);
    }
    return conf;
  }

  ShuffleNode server(String... settings) {
    return server(blocks, settings);
  }

  ShuffleNode server(ShuffleFiles.Index index, String... settings) {
    ShuffleNode node = node(APP, index, settings);
    addresses.put(SERVER, node.listen(SERVER, engine.host(), engine.host()));
    return node;
  }

  ShuffleNode client(String... settings) {
    return node(APP, blocks, settings);
  }

  ShuffleNode node(Membership membership, ShuffleFiles.Index index, String... settings) {
    SparkConf conf =
        conf(settings)
            .setIfMissing("spark.shuffle.rrdma.engine", engine.scheme())
            .setIfMissing(
                "spark.shuffle.rrdma.transport.adapterTestMode", "" + engine.adapterTestMode())
            .setIfMissing("spark.shuffle.io.maxRetries", "0")
            .setIfMissing("spark.shuffle.io.retryWait", "0s");
    ShuffleNode node =
        new ShuffleNode(
            new ShuffleSettings(conf),
            membership,
            index,
            id -> completedFuture(Optional.ofNullable(addresses.get(id))));
    nodes.add(node);
    return node;
  }

  int serverPort() {
    String address = addresses.get(SERVER);
    return Integer.parseInt(address.substring(address.lastIndexOf(':') + 1));
  }

  static void await(ShuffleNode node, Figure figure, long value) {
    Await.until(figure + " is " + value, () -> node.figures().get(figure) == value);
  }

  @Override
  public void close() {
    try {
      for (ShuffleNode node : nodes) {
        await(node, Figure.GRANTS, 0);
        await(node, Figure.BUFFER_BYTES, 0);
        await(node, Figure.OPEN_FILES, 0);
        Await.until(
            "nothing is mapped",
            () -> {
              node.drop(TestBlocks.SHUFFLE);
              return node.figures().get(Figure.MAPPED_BYTES) == 0;
            });
      }
    } finally {
      nodes.forEach(ShuffleNode::close);
    }
  }
}

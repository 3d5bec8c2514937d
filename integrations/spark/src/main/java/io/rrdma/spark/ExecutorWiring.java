package io.rrdma.spark;

import io.rrdma.spark.node.ShuffleNode;
import io.rrdma.spark.node.ShuffleSettings;
import io.rrdma.spark.serve.ShuffleFiles;
import io.rrdma.spark.wire.Membership;
import java.lang.reflect.Field;
import org.apache.spark.SecurityManager;
import org.apache.spark.SparkEnv;
import org.apache.spark.network.buffer.FileSegmentManagedBuffer;
import org.apache.spark.network.netty.NettyBlockTransferService;
import org.apache.spark.shuffle.ShuffleBlockResolver;
import org.apache.spark.storage.BlockManager;
import org.apache.spark.storage.ShuffleBlockBatchId;
import scala.Option;

/**
 * Puts a node into an executor, whose block manager is ready before its shuffle manager is made.
 */
final class ExecutorWiring {
  private ExecutorWiring() {}

  static ShuffleNode start(SparkEnv env, ShuffleSettings settings, ShuffleBlockResolver resolver) {
    SecurityManager security = env.securityManager();
    String secret = security.isAuthenticationEnabled() ? security.getSecretKey() : "";
    ShuffleFiles.Index index =
        block ->
            (FileSegmentManagedBuffer)
                resolver.getBlockData(
                    new ShuffleBlockBatchId(
                        block.shuffleId(), block.mapId(), block.start(), block.end()),
                    Option.empty());
    ExecutorDirectory.Remote directory = new ExecutorDirectory.Remote(env);
    ShuffleNode node =
        new ShuffleNode(settings, new Membership(env.conf().getAppId(), secret), index, directory);
    try {
      BlockManager blocks = env.blockManager();
      String bindHost =
          (String)
              field(NettyBlockTransferService.class, "bindAddress")
                  .get(blocks.blockTransferService());
      String id = env.executorId();
      directory.enter(id, node.listen(id, bindHost, blocks.blockManagerId().host()));
      // Spark's reader takes its client from this field, which no setting or method changes. The
      // only other way in is a copy of the reader. Cached and broadcast blocks do not use it.
      field(BlockManager.class, "blockStoreClient")
          .set(blocks, new RdmaBlockStoreClient(node.fetcher(), blocks.blockStoreClient()));
      env.metricsSystem().registerSource(new FigureSource(node.figures()));
      return node;
    } catch (Exception e) {
      node.close();
      throw new IllegalStateException("RdmaShuffleManager cannot start: " + e, e);
    }
  }

  private static Field field(Class<?> owner, String name) throws NoSuchFieldException {
    Field field = owner.getDeclaredField(name);
    field.setAccessible(true);
    return field;
  }
}

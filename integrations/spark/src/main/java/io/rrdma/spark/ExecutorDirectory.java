package io.rrdma.spark;

import io.rrdma.spark.fetch.ShuffleFetcher;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkEnv;
import org.apache.spark.rpc.RpcCallContext;
import org.apache.spark.rpc.RpcEndpoint;
import org.apache.spark.rpc.RpcEndpointRef;
import org.apache.spark.rpc.RpcEnv;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerExecutorRemoved;
import org.apache.spark.util.RpcUtils;
import scala.PartialFunction;
import scala.jdk.javaapi.FutureConverters;
import scala.reflect.ClassTag;
import scala.runtime.AbstractPartialFunction;
import scala.runtime.BoxedUnit;

/**
 * The driver's list of where each executor listens, on Spark's own RPC. Its messages are strings,
 * so that this RPC needs no class from {@code --jars}: an id to look up, or an id and an address to
 * enter.
 */
final class ExecutorDirectory implements RpcEndpoint {
  private static final String NAME = "RdmaShuffleDirectory";
  private static final ClassTag<String> TEXT = ClassTag.apply(String.class);

  private final RpcEnv rpcEnv;
  private final Map<String, String> addresses = new ConcurrentHashMap<>();
  private final AtomicBoolean following = new AtomicBoolean();

  private ExecutorDirectory(RpcEnv rpcEnv) {
    this.rpcEnv = rpcEnv;
  }

  /** On the driver. */
  static ExecutorDirectory start(RpcEnv rpcEnv) {
    ExecutorDirectory directory = new ExecutorDirectory(rpcEnv);
    rpcEnv.setupEndpoint(NAME, directory);
    return directory;
  }

  /** The directory as an executor sees it. */
  record Remote(RpcEndpointRef driver) implements ShuffleFetcher.Addresses {
    Remote(SparkEnv env) {
      this(RpcUtils.makeDriverRef(NAME, env.conf(), env.rpcEnv()));
    }

    void enter(String executorId, String address) {
      driver.askSync(new String[] {executorId, address}, TEXT);
    }

    @Override
    public CompletionStage<Optional<String>> find(String executorId) {
      return FutureConverters.asJava(driver.ask(executorId, TEXT))
          .thenApply(address -> Optional.of(address).filter(text -> !text.isEmpty()));
    }
  }

  /** From now on, forgets the executors that the scheduler has lost. */
  void follow(SparkContext context) {
    if (!following.getAndSet(true)) {
      context.addSparkListener(
          new SparkListener() {
            @Override
            public void onExecutorRemoved(SparkListenerExecutorRemoved event) {
              addresses.remove(event.executorId());
            }
          });
    }
  }

  @Override
  public RpcEnv rpcEnv() {
    return rpcEnv;
  }

  @Override
  public PartialFunction<Object, BoxedUnit> receiveAndReply(RpcCallContext call) {
    return new AbstractPartialFunction<>() {
      @Override
      public boolean isDefinedAt(Object message) {
        return message instanceof String || message instanceof String[];
      }

      @Override
      public BoxedUnit apply(Object message) {
        if (message instanceof String[] entry) {
          addresses.put(entry[0], entry[1]);
          call.reply("");
        } else {
          call.reply(addresses.getOrDefault((String) message, ""));
        }
        return BoxedUnit.UNIT;
      }
    };
  }
}

package io.rrdma.ratis;

import io.rrdma.ratis.rpc.RdmaRpc;
import io.rrdma.ratis.store.Store;
import io.rrdma.ratis.store.StoreClient;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.ratis.conf.RaftProperties;
import org.apache.ratis.protocol.RaftClientReply;
import org.apache.ratis.protocol.RaftPeerId;

/**
 * Kills the leader twice under load, and brings it back. The second time the others first cut their
 * logs, so that only a snapshot can bring it up to date.
 */
final class Failover {
  /** More than a client keeps open, and more than a segment of the log holds. */
  private static final int WRITES = 300;

  private static final long SNAPSHOT_TIMEOUT_MS = 30_000;

  record Round(RaftPeerId killed, RaftPeerId elected, boolean throughSnapshot) {}

  record Result(
      List<Round> rounds, Map<String, String> acknowledged, List<Map<String, String>> replicas) {}

  private final Cluster cluster;
  private final StoreClient client;
  private final Load load;
  private final Consumer<String> progress;

  private Failover(Cluster cluster, StoreClient client, Load load, Consumer<String> progress) {
    this.cluster = cluster;
    this.client = client;
    this.load = load;
    this.progress = progress;
  }

  /** Throws unless every server ends up with every acknowledged write. */
  static Result run(Cluster cluster, Consumer<String> progress)
      throws IOException, InterruptedException {
    cluster.start(cluster.ids());
    cluster
        .ids()
        .forEach(
            id -> progress.accept(id + " listens on " + cluster.group().getPeer(id).getAddress()));
    RaftProperties properties = Store.properties();
    RdmaRpc.useForClient(properties);
    try (StoreClient client = new StoreClient(cluster.group(), properties);
        Load load = Load.start(client)) {
      return new Failover(cluster, client, load, progress).run();
    }
  }

  private Result run() throws IOException, InterruptedException {
    List<Round> rounds = List.of(round(false), round(true));
    load.finish();
    List<Map<String, String>> replicas = new ArrayList<>();
    for (RaftPeerId id : cluster.ids()) {
      awaitCatchUp(id);
      replicas.add(client.replica(id));
    }
    progress.accept(
        "all " + load.acknowledged().size() + " acknowledged writes are on " + cluster.ids());
    return new Result(rounds, load.acknowledged(), replicas);
  }

  private Round round(boolean cutLogs) throws IOException, InterruptedException {
    RaftPeerId killed = leaderUnderLoad();
    cluster.kill(killed);
    progress.accept(
        "killed the leader " + killed + " after " + load.acknowledged().size() + " writes");
    RaftPeerId elected = leaderUnderLoad();
    progress.accept(elected + " leads, and the writes go on");
    if (cutLogs) {
      for (RaftPeerId id : cluster.ids()) {
        if (!id.equals(killed)) {
          takeSnapshot(id);
        }
      }
    }
    cluster.start(List.of(killed));
    awaitCatchUp(killed);
    Round round = new Round(killed, elected, cluster.hasInstalledSnapshot(killed));
    progress.accept(
        killed
            + " is back, and has caught up through "
            + (round.throughSnapshot() ? "a snapshot" : "the log"));
    return round;
  }

  private RaftPeerId leaderUnderLoad() throws IOException, InterruptedException {
    load.awaitMore(WRITES);
    return client.leader();
  }

  private void takeSnapshot(RaftPeerId id) throws IOException, InterruptedException {
    awaitCatchUp(id);
    RaftClientReply reply =
        client.raft().getSnapshotManagementApi(id).create(true, SNAPSHOT_TIMEOUT_MS);
    if (!reply.isSuccess()) {
      throw new IOException(
          id + " took no snapshot: " + reply.getException(), reply.getException());
    }
  }

  private void awaitCatchUp(RaftPeerId id) throws IOException, InterruptedException {
    Map<String, String> acknowledged = load.acknowledged();
    Waiting.until(
        id + " has every acknowledged write",
        () -> client.replica(id).entrySet().containsAll(acknowledged.entrySet()));
  }
}

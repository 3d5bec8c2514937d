package io.rrdma.ratis.store;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.LongConsumer;
import java.util.stream.IntStream;
import org.apache.ratis.conf.RaftProperties;
import org.apache.ratis.protocol.RaftGroup;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.RaftServerConfigKeys;
import org.apache.ratis.server.storage.RaftStorage;
import org.apache.ratis.util.SizeInBytes;
import org.apache.ratis.util.TimeDuration;

/** The store's group, its settings and its servers. */
public final class Store {
  private static final RaftGroupId GROUP =
      RaftGroupId.valueOf(UUID.nameUUIDFromBytes("store".getBytes(StandardCharsets.UTF_8)));
  private static final long WRITES_PER_SNAPSHOT = 50_000;

  private Store() {}

  /** The name of the server at this position of the group's addresses. */
  public static RaftPeerId id(int position) {
    return RaftPeerId.valueOf("s" + (position + 1));
  }

  public static RaftGroup group(List<String> addresses) {
    return RaftGroup.valueOf(
        GROUP,
        IntStream.range(0, addresses.size())
            .mapToObj(i -> RaftPeer.newBuilder().setId(id(i)).setAddress(addresses.get(i)).build())
            .toList());
  }

  /** Everything but the RPC type: a log that snapshots keep short, and patience for a busy host. */
  public static RaftProperties properties() {
    RaftProperties properties = new RaftProperties();
    RaftServerConfigKeys.Rpc.setFirstElectionTimeoutMin(properties, millis(200));
    RaftServerConfigKeys.Rpc.setFirstElectionTimeoutMax(properties, millis(600));
    RaftServerConfigKeys.Rpc.setTimeoutMin(properties, millis(800));
    RaftServerConfigKeys.Rpc.setTimeoutMax(properties, millis(1600));
    RaftServerConfigKeys.LeaderElection.setLeaderStepDownWaitTime(properties, millis(1600));
    RaftServerConfigKeys.Snapshot.setAutoTriggerEnabled(properties, true);
    RaftServerConfigKeys.Snapshot.setAutoTriggerThreshold(properties, WRITES_PER_SNAPSHOT);
    RaftServerConfigKeys.Snapshot.setRetentionFileNum(properties, 2);
    RaftServerConfigKeys.Log.setPurgeUptoSnapshotIndex(properties, true);
    RaftServerConfigKeys.Log.setPurgeGap(properties, 1);
    RaftServerConfigKeys.Log.setSegmentSizeMax(properties, SizeInBytes.ONE_MB);
    RaftServerConfigKeys.Log.setPreallocatedSize(properties, SizeInBytes.ONE_MB);
    return properties;
  }

  /**
   * Starts a server, which goes on from what its directory holds.
   *
   * @param onSnapshotInstalled is told the last index of each snapshot that a leader has sent
   */
  public static RaftServer serve(
      RaftGroup group,
      RaftPeerId id,
      RaftProperties properties,
      Path directory,
      LongConsumer onSnapshotInstalled)
      throws IOException {
    RaftServerConfigKeys.setStorageDir(properties, List.of(directory.toFile()));
    RaftServer server =
        RaftServer.newBuilder()
            .setServerId(id)
            .setGroup(group)
            .setProperties(properties)
            .setOption(RaftStorage.StartupOption.RECOVER)
            .setStateMachineRegistry(_ -> new StoreMachine(onSnapshotInstalled))
            .build();
    try {
      server.start();
    } catch (IOException e) {
      // A server that has not started closes nothing, though its division already runs.
      server.getDivision(GROUP).close();
      server.close();
      throw e;
    }
    return server;
  }

  static TimeDuration millis(long count) {
    return TimeDuration.valueOf(count, TimeUnit.MILLISECONDS);
  }
}

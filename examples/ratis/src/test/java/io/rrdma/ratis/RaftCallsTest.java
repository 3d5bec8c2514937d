package io.rrdma.ratis;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.ratis.rpc.RdmaRpc;
import io.rrdma.ratis.store.Store;
import io.rrdma.ratis.store.StoreClient;
import io.rrdma.testing.Await;
import io.rrdma.testing.TestEngine;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.ratis.client.RaftClient;
import org.apache.ratis.conf.RaftProperties;
import org.apache.ratis.proto.RaftProtos.ReplicationLevel;
import org.apache.ratis.protocol.Message;
import org.apache.ratis.protocol.RaftGroup;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.protocol.exceptions.AlreadyExistsException;
import org.apache.ratis.protocol.exceptions.GroupMismatchException;
import org.apache.ratis.protocol.exceptions.StateMachineException;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.RaftServerConfigKeys;
import org.apache.ratis.util.TimeDuration;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Every route of the RPC type, with three servers in this process. */
@Tag("host")
@Timeout(180)
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class RaftCallsTest {
  private static final long TIMEOUT_MS = Await.PATIENCE.toMillis();

  private final List<String> addresses =
      Stream.generate(TestEngine.parse("shm")::newAddress).limit(3).toList();
  private final RaftGroup group = Store.group(addresses);
  private final List<RaftServer> servers = new ArrayList<>();
  private StoreClient client;

  @BeforeAll
  void start(@TempDir Path directory) throws IOException {
    for (int i = 0; i < addresses.size(); i++) {
      RaftProperties properties = Store.properties();
      // No stall of the machine unseats the leader, so only the tests change it.
      RaftServerConfigKeys.Rpc.setTimeoutMin(properties, TimeDuration.ONE_SECOND.multiply(4));
      RaftServerConfigKeys.Rpc.setTimeoutMax(properties, TimeDuration.ONE_SECOND.multiply(8));
      RaftServerConfigKeys.Read.setOption(
          properties, RaftServerConfigKeys.Read.Option.LINEARIZABLE);
      RdmaRpc.useForServer(properties, addresses.get(i));
      servers.add(Store.serve(group, Store.id(i), properties, directory.resolve("s" + i), _ -> {}));
    }
    client = new StoreClient(group, clientProperties());
  }

  @AfterAll
  void stop() throws IOException {
    client.close();
    for (RaftServer server : servers) {
      server.close();
    }
    Await.until(
        "no loop is left",
        () ->
            Thread.getAllStackTraces().keySet().stream()
                .noneMatch(t -> t.getName().startsWith("rrdma-loop")));
  }

  @Test
  void writesApplyInTheOrderOfTheCalls() throws IOException {
    List<CompletableFuture<Long>> puts =
        IntStream.range(0, 500).mapToObj(i -> client.put("count", "" + i)).toList();
    List<Long> indexes = puts.stream().map(CompletableFuture::join).toList();
    assertEquals(indexes.stream().distinct().sorted().toList(), indexes);
    assertEquals(Optional.of("499"), client.get("count"));
    assertEquals(Optional.empty(), client.get("absent"));
  }

  @Test
  void aLargeValueIsReplicatedAndAFollowerReadsIt() throws IOException {
    String value = "é".repeat(300_000);
    long index = client.put("large", value).join();
    assertTrue(client.raft().async().watch(index, ReplicationLevel.ALL).join().isSuccess());
    RaftPeerId follower = follower();
    var reply = client.raft().async().sendReadOnly(Message.EMPTY, follower).join();
    assertEquals(follower, reply.getServerId());
    assertTrue(reply.getMessage().getContent().toStringUtf8().contains(value));
  }

  @Test
  void leadershipIsHandedOverAndWritesFollowIt() throws IOException {
    RaftPeerId next = follower();
    assertTrue(client.raft().admin().transferLeadership(next, TIMEOUT_MS).isSuccess());
    client.put("after", "transfer").join();
    assertEquals(next, leader());
  }

  @Test
  void theGroupIsAdministered() throws IOException {
    RaftPeerId id = follower();
    var groups = client.raft().getGroupManagementApi(id);
    assertEquals(List.of(group.getGroupId()), groups.list().getGroupIds());
    assertThrows(AlreadyExistsException.class, () -> groups.add(group));
    assertTrue(client.raft().getLeaderElectionManagementApi(id).pause().isSuccess());
    assertTrue(client.raft().getLeaderElectionManagementApi(id).resume().isSuccess());
    RaftPeerId leader = leader();
    List<RaftPeer> others =
        group.getPeers().stream().filter(peer -> !peer.getId().equals(id)).toList();
    List<RaftPeer> changed = new ArrayList<>(others);
    changed.add(RaftPeer.newBuilder(group.getPeer(id)).setAdminAddress("noted").build());
    assertTrue(client.raft().admin().setConfiguration(changed).isSuccess());
    assertEquals(
        3,
        client
            .raft()
            .getGroupManagementApi(leader)
            .info(group.getGroupId())
            .getGroup()
            .getPeers()
            .size());
  }

  @Test
  void aRequestOverTheLimitFailsAlone() throws IOException {
    RaftProperties properties = clientProperties();
    properties.set(RdmaRpc.MESSAGE_SIZE_MAX_KEY, "64KB");
    String large = "x".repeat(100_000);
    try (StoreClient limited = new StoreClient(group, properties)) {
      CompletableFuture<Long> before = limited.put("limited", "before");
      CompletableFuture<Long> refused = limited.put("limited", large);
      CompletableFuture<Long> after = limited.put("limited", "after");
      assertTooLarge(assertThrows(CompletionException.class, refused::join).getCause());
      assertTrue(before.join() < after.join());
      assertTooLarge(assertThrows(IOException.class, () -> limited.get(large)));
      var unordered = limited.raft().async().sendReadOnlyUnordered(Message.valueOf(large));
      assertTooLarge(assertThrows(CompletionException.class, unordered::join).getCause());
      assertEquals(Optional.of("after"), limited.get("limited"));
    }
  }

  @Test
  void theWrongGroupIsRefusedWithoutRetries() throws IOException {
    RaftGroup wrong = RaftGroup.valueOf(RaftGroupId.randomId(), group.getPeers());
    try (RaftClient stranger =
        RaftClient.newBuilder().setRaftGroup(wrong).setProperties(clientProperties()).build()) {
      assertThrows(GroupMismatchException.class, () -> stranger.io().send(Message.EMPTY));
      assertInstanceOf(
          GroupMismatchException.class,
          assertThrows(
                  CompletionException.class, stranger.async().watch(0, ReplicationLevel.ALL)::join)
              .getCause());
    }
  }

  @Test
  void anAddressInUseFailsTheStart(@TempDir Path directory) {
    RaftProperties properties = Store.properties();
    RdmaRpc.useForServer(properties, addresses.getFirst());
    RaftGroup other =
        RaftGroup.valueOf(group.getGroupId(), RaftPeer.newBuilder().setId("late").build());
    String message =
        assertThrows(
                IOException.class,
                () ->
                    Store.serve(other, RaftPeerId.valueOf("late"), properties, directory, _ -> {}))
            .getMessage();
    assertTrue(message.contains(addresses.getFirst()), message);
  }

  private static void assertTooLarge(Throwable failure) {
    assertInstanceOf(StateMachineException.class, failure);
    assertTrue(failure.getMessage().contains(RdmaRpc.MESSAGE_SIZE_MAX_KEY), failure.getMessage());
  }

  private RaftPeerId leader() {
    return client.put("any", "").thenApply(_ -> client.raft().getLeaderId()).join();
  }

  private RaftPeerId follower() {
    return leader().equals(Store.id(0)) ? Store.id(1) : Store.id(0);
  }

  private static RaftProperties clientProperties() {
    RaftProperties properties = Store.properties();
    RdmaRpc.useForClient(properties);
    return properties;
  }
}

package io.rrdma.ratis.store;

import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.ratis.client.RaftClient;
import org.apache.ratis.conf.RaftProperties;
import org.apache.ratis.protocol.Message;
import org.apache.ratis.protocol.RaftClientReply;
import org.apache.ratis.protocol.RaftGroup;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.retry.RetryPolicies;

/** A client of the store. It looks for a leader for about a minute. Any thread may call. */
public final class StoreClient implements AutoCloseable {
  private final RaftClient raft;

  public StoreClient(RaftGroup group, RaftProperties properties) {
    raft =
        RaftClient.newBuilder()
            .setRaftGroup(group)
            .setProperties(properties)
            .setRetryPolicy(
                RetryPolicies.retryUpToMaximumCountWithFixedSleep(600, Store.millis(100)))
            .build();
  }

  /**
   * Completes with the write's index in the log once a majority has it. Writes apply in the order
   * of the calls. This blocks while 100 are open.
   */
  public CompletableFuture<Long> put(String key, String value) {
    return raft.async()
        .send(Entries.encode(Map.of(key, value)))
        .thenApply(RaftClientReply::getLogIndex);
  }

  /** Asks the leader. */
  public Optional<String> get(String key) throws IOException {
    return Optional.ofNullable(
        entries(raft.io().sendReadOnly(Entries.encode(Map.of(key, "")))).get(key));
  }

  /** The server that answers a read, which only a leader does. */
  public RaftPeerId leader() throws IOException {
    return raft.io().sendReadOnly(Entries.encode(Map.of("", ""))).getServerId();
  }

  /** All that one server has applied so far. */
  public Map<String, String> replica(RaftPeerId server) throws IOException {
    return entries(raft.io().sendStaleRead(Message.EMPTY, 0, server));
  }

  /** For administration. */
  public RaftClient raft() {
    return raft;
  }

  @Override
  public void close() throws IOException {
    raft.close();
  }

  private static Map<String, String> entries(RaftClientReply reply) throws IOException {
    if (!reply.isSuccess()) {
      throw new IOException("A read failed", reply.getException());
    }
    return Entries.decode(reply.getMessage().getContent());
  }
}

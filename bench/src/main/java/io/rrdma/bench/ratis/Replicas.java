package io.rrdma.bench.ratis;

import io.rrdma.bench.subject.Job;
import io.rrdma.bench.subject.Meter;
import io.rrdma.cli.console.CommandFailure;
import io.rrdma.ratis.rpc.RdmaRpc;
import io.rrdma.ratis.store.Store;
import io.rrdma.ratis.store.StoreClient;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.ratis.RaftConfigKeys;
import org.apache.ratis.client.RaftClientConfigKeys;
import org.apache.ratis.conf.RaftProperties;
import org.apache.ratis.grpc.GrpcConfigKeys;
import org.apache.ratis.rpc.SupportedRpcType;
import org.apache.ratis.server.RaftServerConfigKeys;
import org.apache.ratis.util.TimeDuration;

/** The group and its writer. The two contestants differ in the RPC type and one timeout. */
record Replicas(boolean overGrpc) {
  private static final int SERVERS = 3;
  private static final int KEYS = 1000;
  private static final String LOOPBACK = "127.0.0.1";

  void serve(Path scratch, Consumer<String> ready, Meter meter) throws IOException {
    List<String> addresses = addresses(scratch);
    for (int i = SERVERS - 1; i >= 0; i--) {
      RaftProperties properties = properties();
      // After a lost election the next would be an hour away, so only the last to start stands.
      TimeDuration first = i == 0 ? TimeDuration.ONE_SECOND : TimeDuration.ONE_DAY;
      RaftServerConfigKeys.Rpc.setFirstElectionTimeoutMin(properties, first);
      RaftServerConfigKeys.Rpc.setFirstElectionTimeoutMax(properties, first.multiply(2));
      String address = addresses.get(i);
      if (overGrpc) {
        GrpcConfigKeys.Server.setHost(properties, LOOPBACK);
        GrpcConfigKeys.Server.setPort(
            properties, Integer.parseInt(address.substring(LOOPBACK.length() + 1)));
      } else {
        RdmaRpc.useForServer(properties, address);
      }
      Store.serve(
          Store.group(addresses), Store.id(i), properties, scratch.resolve("s" + i), _ -> {});
    }
    ready.accept(String.join(",", addresses));
    meter.awaitStop();
  }

  /** Counts a write once it is committed, and checks that it follows the last one in the log. */
  void write(Job job, String addresses, Meter meter) throws IOException {
    RaftProperties properties = properties();
    RaftClientConfigKeys.Async.setOutstandingRequestsMax(properties, job.depth());
    String value = "v".repeat(job.size());
    Queue<CompletableFuture<Long>> open = new ArrayDeque<>();
    try (StoreClient client =
        new StoreClient(Store.group(List.of(addresses.split(","))), properties)) {
      // One write alone finds the leader, so that no window of them is retried during the election.
      long last = client.put("key 0", value).join();
      for (long number = 0; meter.running(); number++) {
        open.add(client.put("key " + number % KEYS, value));
        if (open.size() == job.depth()) {
          long index = open.remove().join();
          if (index <= last) {
            throw new CommandFailure("A write got index " + index + " after another got " + last);
          }
          last = index;
          meter.count();
        }
      }
    }
  }

  private List<String> addresses(Path scratch) throws IOException {
    if (!overGrpc) {
      return IntStream.range(0, SERVERS)
          .mapToObj(i -> "shm://" + scratch.getFileName() + "-" + i)
          .toList();
    }
    InetAddress loopback = InetAddress.ofLiteral(LOOPBACK);
    try (var a = new ServerSocket(0, 1, loopback);
        var b = new ServerSocket(0, 1, loopback);
        var c = new ServerSocket(0, 1, loopback)) {
      return Stream.of(a, b, c).map(free -> LOOPBACK + ":" + free.getLocalPort()).toList();
    }
  }

  private RaftProperties properties() {
    RaftProperties properties = Store.properties();
    if (overGrpc) {
      RaftConfigKeys.Rpc.setType(properties, SupportedRpcType.GRPC);
    } else {
      RdmaRpc.useForClient(properties);
    }
    // The processes are stopped between samples, which must not look like a failure.
    TimeDuration hour = TimeDuration.ONE_MINUTE.multiply(60);
    RaftServerConfigKeys.Rpc.setTimeoutMin(properties, hour);
    RaftServerConfigKeys.Rpc.setTimeoutMax(properties, hour.multiply(2));
    RaftServerConfigKeys.Rpc.setSlownessTimeout(properties, hour);
    RaftServerConfigKeys.LeaderElection.setLeaderStepDownWaitTime(properties, hour);
    RaftServerConfigKeys.setCloseThreshold(properties, hour);
    RaftServerConfigKeys.Rpc.setRequestTimeout(properties, TimeDuration.ONE_SECOND.multiply(10));
    // Ours stands still while gRPC warms up. gRPC keeps a timer for each request until it is due.
    RaftClientConfigKeys.Rpc.setRequestTimeout(
        properties, overGrpc ? TimeDuration.ONE_SECOND.multiply(10) : hour);
    // The logs have to fit a small /dev/shm, and the replies that are kept for retries the heap.
    RaftServerConfigKeys.Snapshot.setAutoTriggerThreshold(properties, 10_000);
    RaftServerConfigKeys.Log.setPurgeUptoSnapshotIndex(properties, false);
    RaftServerConfigKeys.RetryCache.setExpiryTime(properties, TimeDuration.ONE_SECOND.multiply(2));
    return properties;
  }
}

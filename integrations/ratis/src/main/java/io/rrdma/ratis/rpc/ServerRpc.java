package io.rrdma.ratis.rpc;

import io.rrdma.cm.Address;
import io.rrdma.reactor.RdmaServer;
import io.rrdma.reactor.Route;
import io.rrdma.transport.Transport;
import io.rrdma.verbs.RdmaException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Collection;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.apache.ratis.proto.RaftProtos.AppendEntriesReplyProto;
import org.apache.ratis.proto.RaftProtos.AppendEntriesRequestProto;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotReplyProto;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotRequestProto;
import org.apache.ratis.proto.RaftProtos.RaftRpcRequestProto;
import org.apache.ratis.proto.RaftProtos.ReadIndexReplyProto;
import org.apache.ratis.proto.RaftProtos.ReadIndexRequestProto;
import org.apache.ratis.proto.RaftProtos.RequestVoteReplyProto;
import org.apache.ratis.proto.RaftProtos.RequestVoteRequestProto;
import org.apache.ratis.proto.RaftProtos.StartLeaderElectionReplyProto;
import org.apache.ratis.proto.RaftProtos.StartLeaderElectionRequestProto;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.rpc.RpcType;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.RaftServerConfigKeys;
import org.apache.ratis.server.RaftServerRpc;
import org.apache.ratis.server.protocol.RaftServerAsynchronousProtocol;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** A Ratis server's listener, and its calls to the other servers. They share one transport. */
final class ServerRpc implements RaftServerRpc, RaftServerAsynchronousProtocol {
  /** Ratis repeats a failed snapshot without a pause, so a call to a dead peer takes this long. */
  private static final Duration CONNECT_WAIT = Duration.ofMillis(200);

  private final RpcType type;
  private final RaftServer server;
  private final Duration timeout;
  private final Transport transport;
  private final Peers peers;
  private volatile Address address;
  private volatile @Nullable RdmaServer listener;

  ServerRpc(RpcType type, RaftServer server) {
    this.type = type;
    this.server = server;
    String configured = server.getProperties().get(RdmaRpc.ADDRESS_KEY);
    if (configured == null) {
      throw new IllegalArgumentException(
          RdmaRpc.ADDRESS_KEY + " is not set: give it an address such as shm://s1");
    }
    address = Address.parse(configured);
    timeout = RdmaRpc.duration(RaftServerConfigKeys.Rpc.requestTimeout(server.getProperties()));
    transport = RdmaRpc.newTransport(server.getProperties());
    peers = new Peers(transport, CONNECT_WAIT);
  }

  @Override
  public void start() throws IOException {
    try {
      RdmaServer bound =
          Objects.requireNonNull(
              RdmaServer.builder()
                  .transport(transport)
                  .routes(Handlers.of(server))
                  .bind(address.toString())
                  .block());
      listener = bound;
      address = bound.address();
    } catch (RdmaException e) {
      close(); // Ratis closes only what has started.
      throw new IOException(e.getMessage(), e);
    }
  }

  @Override
  public void close() {
    RdmaServer bound = listener;
    if (bound != null) {
      bound.close();
    }
    peers.close();
  }

  @Override
  public RpcType getRpcType() {
    return type;
  }

  /** Unresolved, since an shm name is no host. */
  @Override
  public InetSocketAddress getInetSocketAddress() {
    return InetSocketAddress.createUnresolved(address.host(), address.port());
  }

  @Override
  public void addRaftPeers(Collection<RaftPeer> added) {
    peers.add(added);
  }

  @Override
  public void handleException(RaftPeerId peer, Exception failure, boolean reconnect) {}

  @Override
  public RaftServerAsynchronousProtocol async() {
    return this;
  }

  @Override
  public RequestVoteReplyProto requestVote(RequestVoteRequestProto request) throws IOException {
    return Peers.await(call(request.getServerRequest(), RaftRoutes.REQUEST_VOTE, request));
  }

  @Override
  public AppendEntriesReplyProto appendEntries(AppendEntriesRequestProto request)
      throws IOException {
    return Peers.await(call(request.getServerRequest(), RaftRoutes.APPEND_ENTRIES, request));
  }

  @Override
  public InstallSnapshotReplyProto installSnapshot(InstallSnapshotRequestProto request)
      throws IOException {
    return Peers.await(call(request.getServerRequest(), RaftRoutes.INSTALL_SNAPSHOT, request));
  }

  @Override
  public StartLeaderElectionReplyProto startLeaderElection(StartLeaderElectionRequestProto request)
      throws IOException {
    return Peers.await(call(request.getServerRequest(), RaftRoutes.START_ELECTION, request));
  }

  @Override
  public CompletableFuture<AppendEntriesReplyProto> appendEntriesAsync(
      AppendEntriesRequestProto request) {
    return Peers.later(call(request.getServerRequest(), RaftRoutes.APPEND_ENTRIES, request));
  }

  @Override
  public CompletableFuture<ReadIndexReplyProto> readIndexAsync(ReadIndexRequestProto request) {
    return Peers.later(call(request.getServerRequest(), RaftRoutes.READ_INDEX, request));
  }

  private <I, O> Mono<O> call(RaftRpcRequestProto header, Route<I, O> route, I request) {
    return peers.request(RaftPeerId.valueOf(header.getReplyId()), route, request, timeout);
  }
}

package io.rrdma.ratis.rpc;

import static org.apache.ratis.client.impl.ClientProtoUtils.toGroupInfoRequestProto;
import static org.apache.ratis.client.impl.ClientProtoUtils.toGroupListRequestProto;
import static org.apache.ratis.client.impl.ClientProtoUtils.toGroupManagementRequestProto;
import static org.apache.ratis.client.impl.ClientProtoUtils.toLeaderElectionManagementRequestProto;
import static org.apache.ratis.client.impl.ClientProtoUtils.toRaftClientRequestProto;
import static org.apache.ratis.client.impl.ClientProtoUtils.toSetConfigurationRequestProto;
import static org.apache.ratis.client.impl.ClientProtoUtils.toSnapshotManagementRequestProto;
import static org.apache.ratis.client.impl.ClientProtoUtils.toTransferLeadershipRequestProto;

import io.rrdma.reactor.Route;
import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.ratis.client.RaftClientConfigKeys;
import org.apache.ratis.client.RaftClientRpc;
import org.apache.ratis.client.impl.ClientProtoUtils;
import org.apache.ratis.client.impl.OrderedAsync;
import org.apache.ratis.conf.RaftProperties;
import org.apache.ratis.proto.RaftProtos.RaftClientReplyProto;
import org.apache.ratis.proto.RaftProtos.RaftClientRequestProto;
import org.apache.ratis.proto.RaftProtos.WatchRequestTypeProto;
import org.apache.ratis.protocol.GroupInfoRequest;
import org.apache.ratis.protocol.GroupListRequest;
import org.apache.ratis.protocol.GroupManagementRequest;
import org.apache.ratis.protocol.LeaderElectionManagementRequest;
import org.apache.ratis.protocol.RaftClientReply;
import org.apache.ratis.protocol.RaftClientRequest;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.protocol.SetConfigurationRequest;
import org.apache.ratis.protocol.SnapshotManagementRequest;
import org.apache.ratis.protocol.TransferLeadershipRequest;
import org.apache.ratis.protocol.exceptions.StateMachineException;
import reactor.core.publisher.Mono;

/** A Ratis client's calls. One to a dead server fails at once, so that Ratis tries another. */
final class ClientRpc implements RaftClientRpc {
  /** Room for the header of the frame that carries a request. */
  private static final int HEADER_BYTES = 64;

  /** Ratis numbers the requests for the leader and those for a given server separately. */
  private record Sequence(RaftPeerId server, boolean toLeader) {}

  private final Duration timeout;
  private final Duration watchTimeout;
  private final int maxRequestBytes;
  private final Peers peers;
  private final Map<Sequence, OrderedStream> streams = new ConcurrentHashMap<>();

  ClientRpc(RaftProperties properties) {
    timeout = RdmaRpc.duration(RaftClientConfigKeys.Rpc.requestTimeout(properties));
    watchTimeout = RdmaRpc.duration(RaftClientConfigKeys.Rpc.watchRequestTimeout(properties));
    maxRequestBytes = RdmaRpc.maxMessageBytes(properties) - HEADER_BYTES;
    peers = new Peers(RdmaRpc.newTransport(properties), Duration.ZERO);
  }

  @Override
  public void addRaftPeers(Collection<RaftPeer> added) {
    peers.add(added);
  }

  @Override
  public RaftClientReply sendRequest(RaftClientRequest request) throws IOException {
    return Peers.await(send(request));
  }

  @Override
  public CompletableFuture<RaftClientReply> sendRequestAsyncUnordered(RaftClientRequest request) {
    return Peers.later(send(request));
  }

  @Override
  public CompletableFuture<RaftClientReply> sendRequestAsync(RaftClientRequest request) {
    RaftClientRequestProto message = toRaftClientRequestProto(request);
    OrderedStream stream = stream(new Sequence(request.getServerId(), request.isToLeader()));
    int bytes = message.getSerializedSize();
    if (bytes <= maxRequestBytes) {
      return stream.send(message);
    }
    // It would end the stream, but later requests wait for its number: so one that does nothing
    // goes.
    String why = "A request of %d bytes exceeds the limit of %d".formatted(bytes, maxRequestBytes);
    return stream
        .send(
            message.toBuilder()
                .setWatch(WatchRequestTypeProto.getDefaultInstance())
                .setMessage(ClientProtoUtils.toClientMessageEntryProtoBuilder(OrderedAsync.DUMMY))
                .build())
        .thenApply(_ -> tooLarge(request, why));
  }

  @Override
  public void close() {
    peers.close();
  }

  private Mono<RaftClientReply> send(RaftClientRequest request) {
    return switch (request) {
      case GroupListRequest r ->
          call(r, RaftRoutes.GROUP_LIST, toGroupListRequestProto(r))
              .map(ClientProtoUtils::toGroupListReply);
      case GroupInfoRequest r ->
          call(r, RaftRoutes.GROUP_INFO, toGroupInfoRequestProto(r))
              .map(ClientProtoUtils::toGroupInfoReply);
      case GroupManagementRequest r ->
          ask(r, RaftRoutes.MANAGE_GROUP, toGroupManagementRequestProto(r));
      case SetConfigurationRequest r ->
          ask(r, RaftRoutes.SET_CONFIGURATION, toSetConfigurationRequestProto(r));
      case TransferLeadershipRequest r ->
          ask(r, RaftRoutes.TRANSFER_LEADERSHIP, toTransferLeadershipRequestProto(r));
      case SnapshotManagementRequest r ->
          ask(r, RaftRoutes.MANAGE_SNAPSHOT, toSnapshotManagementRequestProto(r));
      case LeaderElectionManagementRequest r ->
          ask(r, RaftRoutes.MANAGE_ELECTION, toLeaderElectionManagementRequestProto(r));
      default ->
          ask(request, RaftRoutes.UNORDERED, toRaftClientRequestProto(request))
              .onErrorResume(
                  RatisFailures::isTooLarge,
                  e -> Mono.just(tooLarge(request, String.valueOf(e.getMessage()))));
    };
  }

  private OrderedStream stream(Sequence sequence) {
    return streams.compute(
        sequence,
        (_, stream) ->
            stream == null || stream.hasEnded()
                ? new OrderedStream(peers.client(sequence.server()), timeout)
                : stream);
  }

  /** The reply that Ratis gives to an entry too large for its log, which it does not retry. */
  private static RaftClientReply tooLarge(RaftClientRequest request, String why) {
    return RaftClientReply.newBuilder()
        .setRequest(request)
        .setException(
            new StateMachineException(why + " (see " + RdmaRpc.MESSAGE_SIZE_MAX_KEY + ")"))
        .build();
  }

  private <I> Mono<RaftClientReply> ask(
      RaftClientRequest request, Route<I, RaftClientReplyProto> route, I message) {
    return call(request, route, message).map(ClientProtoUtils::toRaftClientReply);
  }

  /** A request with a time limit of its own is for the server to time out first. */
  private <I, O> Mono<O> call(RaftClientRequest request, Route<I, O> route, I message) {
    Duration limit = request.is(RaftClientRequestProto.TypeCase.WATCH) ? watchTimeout : timeout;
    return peers.request(
        request.getServerId(),
        route,
        message,
        limit.plusMillis(Math.max(0, request.getTimeoutMs())));
  }
}

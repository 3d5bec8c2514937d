package io.rrdma.ratis.rpc;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.apache.ratis.client.impl.ClientProtoUtils.toGroupInfoReplyProto;
import static org.apache.ratis.client.impl.ClientProtoUtils.toGroupInfoRequest;
import static org.apache.ratis.client.impl.ClientProtoUtils.toGroupListReplyProto;
import static org.apache.ratis.client.impl.ClientProtoUtils.toGroupListRequest;
import static org.apache.ratis.client.impl.ClientProtoUtils.toGroupManagementRequest;
import static org.apache.ratis.client.impl.ClientProtoUtils.toLeaderElectionManagementRequest;
import static org.apache.ratis.client.impl.ClientProtoUtils.toRaftClientReplyProto;
import static org.apache.ratis.client.impl.ClientProtoUtils.toRaftClientRequest;
import static org.apache.ratis.client.impl.ClientProtoUtils.toSetConfigurationRequest;
import static org.apache.ratis.client.impl.ClientProtoUtils.toSnapshotManagementRequest;
import static org.apache.ratis.client.impl.ClientProtoUtils.toTransferLeadershipRequest;

import io.rrdma.reactor.Route;
import io.rrdma.reactor.Routes;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.apache.ratis.client.impl.ClientProtoUtils;
import org.apache.ratis.proto.RaftProtos.RaftClientReplyProto;
import org.apache.ratis.proto.RaftProtos.RaftClientRequestProto;
import org.apache.ratis.protocol.RaftClientReply;
import org.apache.ratis.server.RaftServer;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Passes each route's calls to a Ratis server. */
final class Handlers {
  /** The ordered requests of one client that are worked on at once. Others wait at the client. */
  private static final int MAX_IN_FLIGHT = 1024;

  @FunctionalInterface
  private interface Operation<I, O> {
    O apply(I request) throws IOException;
  }

  private final RaftServer server;
  private final Routes routes = new Routes();

  private Handlers(RaftServer server) {
    this.server = server;
  }

  static Routes of(RaftServer server) {
    Handlers to = new Handlers(server);
    to.blocking(RaftRoutes.REQUEST_VOTE, server::requestVote);
    to.blocking(RaftRoutes.INSTALL_SNAPSHOT, server::installSnapshot);
    to.blocking(RaftRoutes.START_ELECTION, server::startLeaderElection);
    to.async(RaftRoutes.APPEND_ENTRIES, server::appendEntriesAsync);
    to.async(RaftRoutes.READ_INDEX, server::readIndexAsync);
    to.async(RaftRoutes.UNORDERED, to::submit);
    to.admin(
        RaftRoutes.SET_CONFIGURATION, r -> server.setConfiguration(toSetConfigurationRequest(r)));
    to.admin(
        RaftRoutes.TRANSFER_LEADERSHIP,
        r -> server.transferLeadership(toTransferLeadershipRequest(r)));
    to.admin(RaftRoutes.MANAGE_GROUP, r -> server.groupManagement(toGroupManagementRequest(r)));
    to.admin(
        RaftRoutes.MANAGE_SNAPSHOT, r -> server.snapshotManagement(toSnapshotManagementRequest(r)));
    to.admin(
        RaftRoutes.MANAGE_ELECTION,
        r -> server.leaderElectionManagement(toLeaderElectionManagementRequest(r)));
    to.blocking(
        RaftRoutes.GROUP_LIST,
        r -> toGroupListReplyProto(server.getGroupList(toGroupListRequest(r))));
    to.blocking(
        RaftRoutes.GROUP_INFO,
        r -> toGroupInfoReplyProto(server.getGroupInfo(toGroupInfoRequest(r))));
    return to.routes.onDuplex(RaftRoutes.ORDERED, requests -> to.ordered(requests));
  }

  /** Replies keep their order too, so that what a client retries has no gaps. */
  private Flux<RaftClientReplyProto> ordered(Flux<RaftClientRequestProto> requests) {
    return requests
        .concatMapIterable(new Sequencer(MAX_IN_FLIGHT)::admit)
        .publishOn(RdmaRpc.SCHEDULER)
        .flatMapSequential(request -> answer(start(this::submit, request)), MAX_IN_FLIGHT, 1);
  }

  private CompletableFuture<RaftClientReplyProto> submit(RaftClientRequestProto request)
      throws IOException {
    return server
        .submitClientRequestAsync(toRaftClientRequest(request))
        .thenApply(ClientProtoUtils::toRaftClientReplyProto);
  }

  private <I> void admin(
      Route<I, RaftClientReplyProto> route, Operation<I, RaftClientReply> operation) {
    blocking(route, request -> toRaftClientReplyProto(operation.apply(request)));
  }

  private <I, O> void blocking(Route<I, O> route, Operation<I, O> operation) {
    async(route, request -> completedFuture(operation.apply(request)));
  }

  private <I, O> void async(Route<I, O> route, Operation<I, CompletableFuture<O>> operation) {
    routes.onRequest(
        route,
        request ->
            answer(
                completedFuture(request)
                    .thenComposeAsync(r -> start(operation, r), RdmaRpc.THREADS)));
  }

  private static <I, O> CompletableFuture<O> start(
      Operation<I, CompletableFuture<O>> operation, I request) {
    try {
      return operation.apply(request);
    } catch (IOException | RuntimeException e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  /** A cancelled call leaves the future alone, since Ratis keeps it for the retry. */
  private static <O> Mono<O> answer(CompletableFuture<O> result) {
    return Mono.fromFuture(
            result.<Mono<O>>handle(
                (reply, e) -> e == null ? Mono.just(reply) : Mono.error(RatisFailures.toStatus(e))))
        .flatMap(outcome -> outcome);
  }
}

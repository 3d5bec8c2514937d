package io.rrdma.ratis.rpc;

import io.rrdma.reactor.Codec;
import io.rrdma.reactor.Route;
import org.apache.ratis.proto.RaftProtos.AppendEntriesReplyProto;
import org.apache.ratis.proto.RaftProtos.AppendEntriesRequestProto;
import org.apache.ratis.proto.RaftProtos.GroupInfoReplyProto;
import org.apache.ratis.proto.RaftProtos.GroupInfoRequestProto;
import org.apache.ratis.proto.RaftProtos.GroupListReplyProto;
import org.apache.ratis.proto.RaftProtos.GroupListRequestProto;
import org.apache.ratis.proto.RaftProtos.GroupManagementRequestProto;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotReplyProto;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotRequestProto;
import org.apache.ratis.proto.RaftProtos.LeaderElectionManagementRequestProto;
import org.apache.ratis.proto.RaftProtos.RaftClientReplyProto;
import org.apache.ratis.proto.RaftProtos.RaftClientRequestProto;
import org.apache.ratis.proto.RaftProtos.ReadIndexReplyProto;
import org.apache.ratis.proto.RaftProtos.ReadIndexRequestProto;
import org.apache.ratis.proto.RaftProtos.RequestVoteReplyProto;
import org.apache.ratis.proto.RaftProtos.RequestVoteRequestProto;
import org.apache.ratis.proto.RaftProtos.SetConfigurationRequestProto;
import org.apache.ratis.proto.RaftProtos.SnapshotManagementRequestProto;
import org.apache.ratis.proto.RaftProtos.StartLeaderElectionReplyProto;
import org.apache.ratis.proto.RaftProtos.StartLeaderElectionRequestProto;
import org.apache.ratis.proto.RaftProtos.TransferLeadershipRequestProto;
import org.apache.ratis.thirdparty.com.google.protobuf.MessageLite;
import org.apache.ratis.thirdparty.com.google.protobuf.Parser;

/** A route for each call that Ratis makes. The messages are its own protocol buffers. */
final class RaftRoutes {
  static final Route<RequestVoteRequestProto, RequestVoteReplyProto> REQUEST_VOTE =
      route("requestVote", RequestVoteRequestProto.parser(), RequestVoteReplyProto.parser());
  static final Route<AppendEntriesRequestProto, AppendEntriesReplyProto> APPEND_ENTRIES =
      route("appendEntries", AppendEntriesRequestProto.parser(), AppendEntriesReplyProto.parser());
  static final Route<InstallSnapshotRequestProto, InstallSnapshotReplyProto> INSTALL_SNAPSHOT =
      route(
          "installSnapshot",
          InstallSnapshotRequestProto.parser(),
          InstallSnapshotReplyProto.parser());
  static final Route<StartLeaderElectionRequestProto, StartLeaderElectionReplyProto>
      START_ELECTION =
          route(
              "startLeaderElection",
              StartLeaderElectionRequestProto.parser(),
              StartLeaderElectionReplyProto.parser());
  static final Route<ReadIndexRequestProto, ReadIndexReplyProto> READ_INDEX =
      route("readIndex", ReadIndexRequestProto.parser(), ReadIndexReplyProto.parser());

  /** The only duplex route: the requests of {@code client.async()}. */
  static final Route<RaftClientRequestProto, RaftClientReplyProto> ORDERED =
      clientRoute("ordered", RaftClientRequestProto.parser());

  static final Route<RaftClientRequestProto, RaftClientReplyProto> UNORDERED =
      clientRoute("unordered", RaftClientRequestProto.parser());
  static final Route<SetConfigurationRequestProto, RaftClientReplyProto> SET_CONFIGURATION =
      clientRoute("setConfiguration", SetConfigurationRequestProto.parser());
  static final Route<TransferLeadershipRequestProto, RaftClientReplyProto> TRANSFER_LEADERSHIP =
      clientRoute("transferLeadership", TransferLeadershipRequestProto.parser());
  static final Route<GroupManagementRequestProto, RaftClientReplyProto> MANAGE_GROUP =
      clientRoute("groupManagement", GroupManagementRequestProto.parser());
  static final Route<SnapshotManagementRequestProto, RaftClientReplyProto> MANAGE_SNAPSHOT =
      clientRoute("snapshotManagement", SnapshotManagementRequestProto.parser());
  static final Route<LeaderElectionManagementRequestProto, RaftClientReplyProto> MANAGE_ELECTION =
      clientRoute("leaderElectionManagement", LeaderElectionManagementRequestProto.parser());
  static final Route<GroupListRequestProto, GroupListReplyProto> GROUP_LIST =
      route("groupList", GroupListRequestProto.parser(), GroupListReplyProto.parser());
  static final Route<GroupInfoRequestProto, GroupInfoReplyProto> GROUP_INFO =
      route("groupInfo", GroupInfoRequestProto.parser(), GroupInfoReplyProto.parser());

  private RaftRoutes() {}

  private static <I extends MessageLite> Route<I, RaftClientReplyProto> clientRoute(
      String name, Parser<I> request) {
    return route(name, request, RaftClientReplyProto.parser());
  }

  private static <I extends MessageLite, O extends MessageLite> Route<I, O> route(
      String name, Parser<I> request, Parser<O> reply) {
    return Route.of("ratis." + name, codec(request), codec(reply));
  }

  private static <T extends MessageLite> Codec<T> codec(Parser<T> parser) {
    return Codec.of(MessageLite::toByteArray, parser::parseFrom);
  }
}

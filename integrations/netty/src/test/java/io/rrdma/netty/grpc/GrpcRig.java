package io.rrdma.netty.grpc;

import static org.junit.jupiter.api.Assertions.assertTrue;

import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import io.grpc.Server;
import io.grpc.ServerBuilder;
import io.grpc.stub.StreamObserver;
import io.grpc.testing.integration.Messages.SimpleRequest;
import io.grpc.testing.integration.Messages.SimpleResponse;
import io.grpc.testing.integration.TestServiceGrpc;
import io.grpc.testing.integration.TestServiceGrpc.TestServiceBlockingStub;
import io.netty.channel.EventLoop;
import io.netty.util.concurrent.EventExecutor;
import io.rrdma.netty.RdmaIoHandler;
import io.rrdma.testing.Await;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;

/** The servers and channels of one test. A server answers with its name, unless asked to stall. */
final class GrpcRig {
  static final SimpleRequest STALL = SimpleRequest.newBuilder().setResponseSize(-1).build();

  private static final Pattern CONNECTION = Pattern.compile("(?:to|from) (\\w+)://");

  private final List<Server> servers = new ArrayList<>();
  private final List<ManagedChannel> channels = new ArrayList<>();

  /** The address with the server's real port. */
  static String bound(String address, Server server) {
    return address.replaceFirst(":0$", ":" + server.getPort());
  }

  /** The engines of the connections on the shared loops. */
  static Set<String> enginesInUse() {
    Set<String> engines = new TreeSet<>();
    for (EventExecutor loop : RdmaGrpc.eventLoops()) {
      String connections = RdmaIoHandler.transportOf((EventLoop) loop).dump();
      CONNECTION.matcher(connections).results().forEach(found -> engines.add(found.group(1)));
    }
    return engines;
  }

  static String ask(TestServiceBlockingStub stub) {
    return stub.withDeadlineAfter(Await.PATIENCE)
        .unaryCall(SimpleRequest.getDefaultInstance())
        .getHostname();
  }

  Server serve(ServerBuilder<?> builder, String name) throws IOException {
    var service =
        new TestServiceGrpc.TestServiceImplBase() {
          @Override
          public void unaryCall(SimpleRequest request, StreamObserver<SimpleResponse> reply) {
            if (!request.equals(STALL)) {
              reply.onNext(SimpleResponse.newBuilder().setHostname(name).build());
              reply.onCompleted();
            }
          }
        };
    servers.add(builder.addService(service).build().start());
    return servers.getLast();
  }

  TestServiceBlockingStub stub(ManagedChannelBuilder<?> builder) {
    channels.add(builder.build());
    return TestServiceGrpc.newBlockingStub(channels.getLast());
  }

  void close() throws InterruptedException {
    long patience = Await.PATIENCE.toSeconds();
    for (ManagedChannel channel : channels) {
      assertTrue(channel.shutdown().awaitTermination(patience, TimeUnit.SECONDS));
    }
    for (Server server : servers) {
      assertTrue(server.shutdown().awaitTermination(patience, TimeUnit.SECONDS));
    }
    Await.until("the connections have ended", () -> enginesInUse().isEmpty());
  }
}

package io.rrdma.grpc;

import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthGrpc;
import io.grpc.protobuf.services.HealthStatusManager;
import io.netty.channel.EventLoop;
import io.netty.util.concurrent.EventExecutor;
import io.rrdma.netty.RdmaIoHandler;
import io.rrdma.netty.grpc.RdmaGrpc;
import java.io.IOException;
import java.time.Duration;
import java.util.regex.Pattern;

/** Serves gRPC's stock health service, and calls it through its generated stub: [ADDRESS]. */
public final class HealthDemo {
  private HealthDemo() {}

  public static void main(String[] arguments) throws IOException, InterruptedException {
    String address =
        arguments.length > 0 ? arguments[0] : "shm://health-" + ProcessHandle.current().pid();
    var service = new HealthStatusManager().getHealthService();

    Server server = RdmaGrpc.server(address).addService(service).build().start();
    String target = address.replaceFirst(":0$", ":" + server.getPort());
    ManagedChannel channel = RdmaGrpc.channel(target).usePlaintext().build();
    var stub = HealthGrpc.newBlockingStub(channel).withDeadlineAfter(Duration.ofSeconds(30));

    var status = stub.check(HealthCheckRequest.getDefaultInstance()).getStatus();
    System.out.println(target + " is " + status);
    printEngine();
    channel.shutdown();
    server.shutdown().awaitTermination();
  }

  /** A transport's dump has a line for each connection. */
  private static void printEngine() {
    for (EventExecutor loop : RdmaGrpc.eventLoops()) {
      Pattern.compile("to (\\w+)://")
          .matcher(RdmaIoHandler.transportOf((EventLoop) loop).dump())
          .results()
          .forEach(found -> System.out.println("gRPC used " + found.group(1)));
    }
  }
}

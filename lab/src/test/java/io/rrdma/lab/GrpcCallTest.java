package io.rrdma.lab;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.rrdma.netty.RdmaIoHandler;
import io.rrdma.netty.grpc.RdmaGrpc;
import io.rrdma.testing.Await;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

/** gRPC over Netty's channel on the device. */
class GrpcCallTest {
  private static final class Bytes implements MethodDescriptor.Marshaller<byte[]> {
    @Override
    public InputStream stream(byte[] message) {
      return new ByteArrayInputStream(message);
    }

    @Override
    public byte[] parse(InputStream message) {
      try {
        return message.readAllBytes();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  private static final MethodDescriptor<byte[], byte[]> ECHO =
      MethodDescriptor.newBuilder(new Bytes(), new Bytes())
          .setType(MethodDescriptor.MethodType.UNARY)
          .setFullMethodName("lab/echo")
          .build();

  @Test
  void aSmallCallAndALargeOneAreEchoed() throws Exception {
    // The shared loops would keep the device open for the tests that follow.
    var loops =
        new MultiThreadIoEventLoopGroup(
            1, RdmaIoHandler.newFactory(builder -> builder.properties(System.getProperties())));
    try {
      String address = Lab.ENGINE.newAddress();
      Server server =
          RdmaGrpc.server(address)
              .bossEventLoopGroup(loops)
              .workerEventLoopGroup(loops)
              .addService(echo())
              .build()
              .start();
      String target = address.replaceFirst(":0$", ":" + server.getPort());
      ManagedChannel channel =
          RdmaGrpc.channel(target).eventLoopGroup(loops).usePlaintext().build();
      try {
        assertEchoed(channel, 64);
        assertEchoed(channel, 300_000);
        String connections = RdmaIoHandler.transportOf(loops.next()).dump();
        assertTrue(connections.contains("to " + target), connections);
      } finally {
        channel.shutdownNow().awaitTermination(Await.PATIENCE.toSeconds(), TimeUnit.SECONDS);
        server.shutdownNow().awaitTermination();
      }
    } finally {
      loops.shutdownGracefully(0, Await.PATIENCE.toSeconds(), TimeUnit.SECONDS).sync();
    }
  }

  private static ServerServiceDefinition echo() {
    return ServerServiceDefinition.builder("lab")
        .addMethod(
            ECHO,
            ServerCalls.asyncUnaryCall(
                (request, reply) -> {
                  reply.onNext(request);
                  reply.onCompleted();
                }))
        .build();
  }

  private static void assertEchoed(ManagedChannel channel, int length) {
    byte[] message = new byte[length];
    new Random(length).nextBytes(message);
    CallOptions options = CallOptions.DEFAULT.withDeadlineAfter(Await.PATIENCE);
    assertArrayEquals(message, ClientCalls.blockingUnaryCall(channel, ECHO, options, message));
  }
}

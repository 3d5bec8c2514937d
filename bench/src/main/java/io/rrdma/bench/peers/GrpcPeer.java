package io.rrdma.bench.peers;

import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.MethodDescriptor.MethodType;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.rrdma.bench.subject.ArrayMessages;
import io.rrdma.bench.subject.ArrayStream;
import io.rrdma.bench.subject.Job;
import io.rrdma.bench.subject.Meter;
import io.rrdma.bench.subject.ReactiveClient;
import io.rrdma.bench.subject.Subject;
import io.rrdma.bench.subject.Workload;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import reactor.core.publisher.Flux;
import reactor.core.publisher.FluxSink;
import reactor.core.publisher.Mono;

/** gRPC with raw bytes in place of protobuf, direct executors, and Netty busy-polling. */
public final class GrpcPeer implements Subject {
  private static final int WINDOW = 16 << 20;
  private static final MethodDescriptor<byte[], byte[]> ECHO = method(MethodType.UNARY, "Echo");
  private static final MethodDescriptor<byte[], byte[]> STREAM =
      method(MethodType.SERVER_STREAMING, "Stream");

  @Override
  public Set<Workload> workloads() {
    return ReactiveClient.workloads();
  }

  @Override
  public List<String> jvmOptions() {
    return EventLoops.JVM_OPTIONS;
  }

  @Override
  public void serve(Job job, String place, Consumer<String> ready, Meter meter) throws IOException {
    var service =
        ServerServiceDefinition.builder("Bench")
            .addMethod(
                ECHO,
                ServerCalls.asyncUnaryCall(
                    (request, reply) -> {
                      reply.onNext(request);
                      reply.onCompleted();
                    }))
            .addMethod(
                STREAM,
                ServerCalls.asyncServerStreamingCall(
                    (_, out) -> stream(job, (ServerCallStreamObserver<byte[]>) out)))
            .build();
    EventLoopGroup loop = EventLoops.create(job.workload() != Workload.PAUSED);
    Server server =
        NettyServerBuilder.forAddress(TcpPeer.loopback(0))
            .channelType(EpollServerSocketChannel.class)
            .bossEventLoopGroup(loop)
            .workerEventLoopGroup(loop)
            .directExecutor()
            .flowControlWindow(WINDOW)
            .maxInboundMessageSize(Integer.MAX_VALUE)
            .addService(service)
            .build()
            .start();
    ready.accept(String.valueOf(server.getPort()));
    meter.awaitStop();
  }

  @Override
  public void drive(Job job, String address, Meter meter) {
    ManagedChannel channel =
        NettyChannelBuilder.forAddress(TcpPeer.loopback(Integer.parseInt(address)))
            .channelType(EpollSocketChannel.class)
            .eventLoopGroup(EventLoops.create(!job.workload().offLoop()))
            .directExecutor()
            .disableRetry()
            .flowControlWindow(WINDOW)
            .maxInboundMessageSize(Integer.MAX_VALUE)
            .usePlaintext()
            .build();
    Flux<byte[]> elements =
        Flux.push(
            sink ->
                ClientCalls.asyncServerStreamingCall(
                    channel.newCall(STREAM, CallOptions.DEFAULT),
                    new byte[0],
                    new Observer(sink::next, sink::error)),
            // The subscriber's demand is unbounded, so nothing needs a queue.
            FluxSink.OverflowStrategy.IGNORE);
    Function<byte[], Mono<byte[]>> echo =
        request ->
            Mono.create(
                sink ->
                    ClientCalls.asyncUnaryCall(
                        channel.newCall(ECHO, CallOptions.DEFAULT),
                        request,
                        new Observer(sink::success, sink::error)));
    ReactiveClient.run(job, () -> new ArrayMessages(job.size()).calls(echo), elements, meter);
    channel.shutdownNow();
  }

  private static void stream(Job job, ServerCallStreamObserver<byte[]> out) {
    ArrayStream elements = new ArrayStream(job.streamSize());
    out.setOnReadyThreshold(1 << 18);
    out.setOnCancelHandler(() -> {});
    out.setOnReadyHandler(
        () -> {
          while (out.isReady()) {
            out.onNext(elements.next());
          }
        });
  }

  private static MethodDescriptor<byte[], byte[]> method(MethodType type, String name) {
    return MethodDescriptor.newBuilder(new Bytes(), new Bytes())
        .setType(type)
        .setFullMethodName("Bench/" + name)
        .build();
  }

  private record Observer(Consumer<byte[]> next, Consumer<Throwable> error)
      implements StreamObserver<byte[]> {
    @Override
    public void onNext(byte[] message) {
      next.accept(message);
    }

    @Override
    public void onError(Throwable failure) {
      error.accept(failure);
    }

    @Override
    public void onCompleted() {}
  }

  private static final class Bytes implements MethodDescriptor.Marshaller<byte[]> {
    @Override
    public InputStream stream(byte[] message) {
      return new ByteArrayInputStream(message);
    }

    @Override
    public byte[] parse(InputStream in) {
      try {
        byte[] message = new byte[in.available()];
        in.readNBytes(message, 0, message.length);
        return message;
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}

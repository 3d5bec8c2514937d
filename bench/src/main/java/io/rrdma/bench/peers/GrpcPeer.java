package io.rrdma.bench.peers;

import io.grpc.Attributes;
import io.grpc.CallOptions;
import io.grpc.Grpc;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.MethodDescriptor.MethodType;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.ServerTransportFilter;
import io.grpc.netty.GrpcSslContexts;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import io.netty.channel.EventLoopGroup;
import io.netty.handler.ssl.SslProvider;
import io.rrdma.bench.subject.ArrayMessages;
import io.rrdma.bench.subject.ArrayStream;
import io.rrdma.bench.subject.BenchTls;
import io.rrdma.bench.subject.Job;
import io.rrdma.bench.subject.Meter;
import io.rrdma.bench.subject.ReactiveClient;
import io.rrdma.bench.subject.Subject;
import io.rrdma.bench.subject.Workload;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.security.GeneralSecurityException;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import reactor.core.publisher.Flux;
import reactor.core.publisher.FluxSink;
import reactor.core.publisher.Mono;

/**
 * gRPC with raw bytes in place of protobuf, and direct executors.
 *
 * @param tls whether it has TLS, from BoringSSL as gRPC recommends
 */
public record GrpcPeer(NettyChannels channels, boolean tls) implements Subject {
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
  public void serve(Job job, String place, Consumer<String> ready, Meter meter)
      throws IOException, GeneralSecurityException {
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
    EventLoopGroup loop = channels.newLoop(job.workload() != Workload.PAUSED);
    NettyServerBuilder builder =
        NettyServerBuilder.forAddress(channels.toListenOn(place))
            .channelType(channels.serverType())
            .bossEventLoopGroup(loop)
            .workerEventLoopGroup(loop)
            .directExecutor()
            .flowControlWindow(WINDOW)
            .maxInboundMessageSize(Integer.MAX_VALUE)
            .addService(service);
    BenchTls.ServerKey key = tls ? BenchTls.newServerKey() : null;
    if (key != null) {
      builder
          .sslContext(GrpcSslContexts.configure(NettyTls.server(key), SslProvider.OPENSSL).build())
          .addTransportFilter(new CipherCheck(meter));
    }
    Server server = builder.build().start();
    String address = channels.announce(place, server.getListenSockets().getFirst());
    ready.accept(key == null ? address : key.announce(address));
    meter.awaitStop();
  }

  @Override
  public void drive(Job job, String address, Meter meter)
      throws IOException, GeneralSecurityException {
    NettyChannelBuilder builder =
        NettyChannelBuilder.forAddress(channels.toConnectTo(BenchTls.addressIn(address)))
            .channelType(channels.clientType(), null)
            .eventLoopGroup(channels.newLoop(!job.workload().offLoop()))
            .directExecutor()
            .disableRetry()
            .flowControlWindow(WINDOW)
            .maxInboundMessageSize(Integer.MAX_VALUE);
    if (tls) {
      builder.sslContext(
          GrpcSslContexts.configure(NettyTls.client(address), SslProvider.OPENSSL).build());
    } else {
      builder.usePlaintext().overrideAuthority(BenchTls.HOST);
    }
    ManagedChannel channel = builder.build();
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

  private static final class CipherCheck extends ServerTransportFilter {
    private final Meter meter;

    CipherCheck(Meter meter) {
      this.meter = meter;
    }

    @Override
    public Attributes transportReady(Attributes given) {
      BenchTls.check(Objects.requireNonNull(given.get(Grpc.TRANSPORT_ATTR_SSL_SESSION)), meter);
      return given;
    }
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

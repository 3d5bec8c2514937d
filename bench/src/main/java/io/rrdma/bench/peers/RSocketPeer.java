package io.rrdma.bench.peers;

import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.channel.ChannelOption;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslHandler;
import io.netty.handler.ssl.SslProvider;
import io.rrdma.bench.subject.ArrayMessages;
import io.rrdma.bench.subject.BenchTls;
import io.rrdma.bench.subject.Job;
import io.rrdma.bench.subject.Meter;
import io.rrdma.bench.subject.ReactiveClient;
import io.rrdma.bench.subject.Subject;
import io.rrdma.bench.subject.Workload;
import io.rsocket.Payload;
import io.rsocket.RSocket;
import io.rsocket.SocketAcceptor;
import io.rsocket.core.RSocketConnector;
import io.rsocket.core.RSocketServer;
import io.rsocket.frame.decoder.PayloadDecoder;
import io.rsocket.transport.ClientTransport;
import io.rsocket.transport.netty.client.TcpClientTransport;
import io.rsocket.transport.netty.server.CloseableChannel;
import io.rsocket.transport.netty.server.TcpServerTransport;
import io.rsocket.util.DefaultPayload;
import io.rsocket.util.EmptyPayload;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.tcp.TcpClient;
import reactor.netty.tcp.TcpServer;

/**
 * RSocket over TCP, with the zero-copy decoder. A payload that is sent wraps its array: a pooled
 * direct buffer for each is slower for small messages, and no faster for large ones.
 *
 * @param serverPolls whether the server busy-polls
 * @param clientPolls whether the client does, which an application thread on its core may regret
 * @param tls whose TLS it has, or null for none
 */
public record RSocketPeer(boolean serverPolls, boolean clientPolls, @Nullable SslProvider tls)
    implements Subject {
  /** The echo of a small request is faster as a copy, and a large one is passed on as it is. */
  private static final int SMALL_BYTES = 256;

  /** Reactor Netty has at most 128 frames on their way to the socket by default. */
  private static final String FRAMES_A_WRITE = "-Dreactor.netty.send.maxPrefetchSize=1024";

  @Override
  public Set<Workload> workloads() {
    return ReactiveClient.workloads();
  }

  @Override
  public List<String> jvmOptions() {
    return Stream.of(EventLoops.JVM_OPTIONS, BenchTls.JVM_OPTIONS, List.of(FRAMES_A_WRITE))
        .flatMap(List::stream)
        .toList();
  }

  @Override
  public void serve(Job job, String place, Consumer<String> ready, Meter meter)
      throws IOException, GeneralSecurityException {
    TcpServer tcp =
        TcpServer.create()
            .bindAddress(() -> TcpPeer.loopback(0))
            .childOption(ChannelOption.ALLOCATOR, PooledByteBufAllocator.DEFAULT)
            .runOn(EventLoops.create(serverPolls));
    BenchTls.ServerKey key = tls == null ? null : BenchTls.newServerKey();
    if (key != null) {
      SslContext context = NettyTls.server(key).sslProvider(tls).build();
      tcp = tcp.secure(spec -> spec.sslContext(context));
    }
    CloseableChannel server = server(job).bindNow(TcpServerTransport.create(tcp));
    int port = server.address().getPort();
    ready.accept(key == null ? String.valueOf(port) : key.announce(port));
    meter.awaitStop();
  }

  @Override
  public void drive(Job job, String address, Meter meter)
      throws IOException, GeneralSecurityException {
    TcpClient tcp =
        TcpClient.newConnection()
            .remoteAddress(() -> TcpPeer.loopback(Integer.parseInt(BenchTls.addressIn(address))))
            .option(ChannelOption.ALLOCATOR, PooledByteBufAllocator.DEFAULT)
            .runOn(EventLoops.create(clientPolls));
    if (tls != null) {
      SslContext context = NettyTls.client(address).sslProvider(tls).build();
      tcp =
          tcp.secure(spec -> spec.sslContext(context))
              .doOnConnected(
                  connection -> {
                    SslHandler handler = connection.channel().pipeline().get(SslHandler.class);
                    BenchTls.check(handler.engine().getSession(), meter);
                  });
    }
    call(job, TcpClientTransport.create(tcp), meter);
  }

  static RSocketServer server(Job job) {
    RSocket service =
        new RSocket() {
          @Override
          public Mono<Payload> requestResponse(Payload request) {
            return Mono.just(
                job.size() <= SMALL_BYTES ? DefaultPayload.create(toArray(request)) : request);
          }

          @Override
          public Flux<Payload> requestStream(Payload request) {
            request.release();
            return ReactiveClient.elements(job.streamSize()).map(DefaultPayload::create);
          }
        };
    return RSocketServer.create(SocketAcceptor.with(service))
        .payloadDecoder(PayloadDecoder.ZERO_COPY);
  }

  static void call(Job job, ClientTransport transport, Meter meter) {
    RSocket socket =
        Objects.requireNonNull(
            RSocketConnector.create()
                .payloadDecoder(PayloadDecoder.ZERO_COPY)
                .keepAlive(Duration.ofHours(1), Duration.ofHours(2))
                .connect(transport)
                .block());
    // RSocket queues all that is asked for, so unbounded demand would only fill the server's
    // memory.
    int window = Math.clamp((1 << 20) / job.streamSize(), 8, 4096);
    Flux<byte[]> elements =
        Flux.defer(() -> socket.requestStream(EmptyPayload.INSTANCE))
            .limitRate(window, window / 2)
            .map(RSocketPeer::toArray);
    Function<byte[], Mono<byte[]>> echo =
        request -> socket.requestResponse(DefaultPayload.create(request)).map(RSocketPeer::toArray);
    ReactiveClient.run(job, () -> new ArrayMessages(job.size()).calls(echo), elements, meter);
  }

  private static byte[] toArray(Payload message) {
    byte[] bytes = ByteBufUtil.getBytes(message.data());
    message.release();
    return bytes;
  }
}

package io.rrdma.bench.peers;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.channel.ChannelOption;
import io.rrdma.bench.subject.EchoCalls;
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
import io.rsocket.util.ByteBufPayload;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.agrona.concurrent.UnsafeBuffer;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.tcp.TcpClient;
import reactor.netty.tcp.TcpServer;

/**
 * RSocket over TCP, with pooled direct buffers and the zero-copy decoder.
 *
 * @param serverPolls whether the server busy-polls
 * @param clientPolls whether the client does, which an application thread on its core may regret
 */
public record RSocketPeer(boolean serverPolls, boolean clientPolls) implements Subject {
  @Override
  public Set<Workload> workloads() {
    return ReactiveClient.workloads();
  }

  @Override
  public List<String> jvmOptions() {
    return EventLoops.JVM_OPTIONS;
  }

  @Override
  public void serve(Job job, String place, Consumer<String> ready, Meter meter) {
    TcpServer tcp =
        TcpServer.create()
            .bindAddress(() -> TcpPeer.loopback(0))
            .childOption(ChannelOption.ALLOCATOR, PooledByteBufAllocator.DEFAULT)
            .runOn(EventLoops.create(serverPolls));
    CloseableChannel server = server(job).bindNow(TcpServerTransport.create(tcp));
    ready.accept(String.valueOf(server.address().getPort()));
    meter.awaitStop();
  }

  @Override
  public void drive(Job job, String address, Meter meter) {
    TcpClient tcp =
        TcpClient.newConnection()
            .remoteAddress(() -> TcpPeer.loopback(Integer.parseInt(address)))
            .option(ChannelOption.ALLOCATOR, PooledByteBufAllocator.DEFAULT)
            .runOn(EventLoops.create(clientPolls));
    call(job, TcpClientTransport.create(tcp), meter);
  }

  static RSocketServer server(Job job) {
    Messages messages = new Messages(job.size());
    RSocket service =
        new RSocket() {
          @Override
          public Mono<Payload> requestResponse(Payload request) {
            return Mono.just(request);
          }

          @Override
          public Flux<Payload> requestStream(Payload request) {
            request.release();
            return ReactiveClient.elements(job.size()).map(RSocketPeer::fromArray);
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
    Messages messages = new Messages(job.size());
    if (job.workload() == Workload.STREAM) {
      // RSocket queues all that is asked for, so unbounded demand would only fill the server's
      // memory.
      int window = Math.clamp((1 << 20) / job.size(), 8, 4096);
      ReactiveClient.stream(
          job,
          socket
              .requestStream(messages.create(0))
              .limitRate(window, window / 2)
              .map(RSocketPeer::toArray),
          meter);
      return;
    }
    EchoCalls<Payload> calls =
        new EchoCalls<>() {
          @Override
          public Mono<Payload> request(long number) {
            return socket.requestResponse(messages.create(number));
          }

          @Override
          public void check(Payload reply, long number) {
            messages.check(reply, number);
          }
        };
    ReactiveClient.request(job, calls, meter);
  }

  /** Netty would copy a wrapped array into a direct buffer anyway. */
  private static Payload fromArray(byte[] element) {
    return ByteBufPayload.create(
        PooledByteBufAllocator.DEFAULT.directBuffer(element.length).writeBytes(element));
  }

  private static byte[] toArray(Payload element) {
    byte[] bytes = ByteBufUtil.getBytes(element.data());
    element.release();
    return bytes;
  }

  private static final class Messages {
    private final io.rrdma.bench.subject.Payload content;
    private final UnsafeBuffer view = new UnsafeBuffer();

    Messages(int size) {
      content = new io.rrdma.bench.subject.Payload(size);
    }

    Payload create(long number) {
      ByteBuf data = PooledByteBufAllocator.DEFAULT.directBuffer(content.size());
      view.wrap(data.memoryAddress(), content.size());
      content.write(view, 0, number);
      return ByteBufPayload.create(data.writerIndex(content.size()));
    }

    void check(Payload message, long number) {
      ByteBuf data = message.data();
      view.wrap(data.memoryAddress() + data.readerIndex(), data.readableBytes());
      content.check(view, 0, data.readableBytes(), number);
      message.release();
    }
  }
}

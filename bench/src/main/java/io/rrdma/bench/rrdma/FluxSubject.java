package io.rrdma.bench.rrdma;

import io.rrdma.bench.subject.ArrayMessages;
import io.rrdma.bench.subject.BenchTls;
import io.rrdma.bench.subject.Job;
import io.rrdma.bench.subject.Meter;
import io.rrdma.bench.subject.ReactiveClient;
import io.rrdma.bench.subject.Subject;
import io.rrdma.bench.subject.Workload;
import io.rrdma.reactor.ClientBuilder;
import io.rrdma.reactor.Codec;
import io.rrdma.reactor.RdmaClient;
import io.rrdma.reactor.RdmaServer;
import io.rrdma.reactor.Route;
import io.rrdma.reactor.ServerBuilder;
import io.rrdma.transport.tls.Tls;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import javax.net.ssl.SSLContext;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * The Reactor API with its default settings, which system properties may change. All messages are
 * arrays.
 */
public record FluxSubject(boolean tls) implements Subject {
  private static final Route<byte[], byte[]> ECHO = Route.of("echo", Codec.bytes(), Codec.bytes());
  private static final Route<Long, byte[]> STREAM =
      Route.of("stream", Codec.int64(), Codec.bytes());

  @Override
  public Set<Workload> workloads() {
    return ReactiveClient.workloads();
  }

  @Override
  public List<String> jvmOptions() {
    return tls ? BenchTls.JVM_OPTIONS : List.of();
  }

  @Override
  public void serve(Job job, String place, Consumer<String> ready, Meter meter)
      throws IOException, GeneralSecurityException {
    ServerBuilder builder =
        RdmaServer.builder()
            .properties(System.getProperties())
            .onRequest(ECHO, request -> Mono.just(request))
            .onStream(STREAM, size -> elements(Math.toIntExact(size)));
    BenchTls.ServerKey key = tls ? BenchTls.newServerKey() : null;
    if (key != null) {
      SSLContext context = SSLContext.getInstance(BenchTls.PROTOCOL);
      context.init(key.managers().getKeyManagers(), null, null);
      builder.tls(Tls.of(context));
    }
    try (RdmaServer server = Objects.requireNonNull(builder.bind(place).block())) {
      ready.accept(key == null ? server.address().toString() : key.announce(server.address()));
      meter.awaitStop();
    }
  }

  @Override
  public void drive(Job job, String address, Meter meter)
      throws IOException, GeneralSecurityException {
    ClientBuilder builder = RdmaClient.builder().properties(System.getProperties());
    if (tls) {
      SSLContext context = SSLContext.getInstance(BenchTls.PROTOCOL);
      context.init(null, BenchTls.trusting(address).getTrustManagers(), null);
      builder.tls(Tls.of(context).withServerName(BenchTls.HOST));
    }
    try (RdmaClient client = builder.to(BenchTls.addressIn(address))) {
      ReactiveClient.run(
          job,
          () -> new ArrayMessages(job.size()).calls(request -> client.request(ECHO, request)),
          client.stream(STREAM, (long) job.streamSize()),
          meter);
    }
  }

  private static Flux<byte[]> elements(int size) {
    return ReactiveClient.elements(Job.of("flux", "", Workload.STREAM, size).size());
  }
}

package io.rrdma.bench.rrdma;

import io.rrdma.bench.subject.ArrayMessages;
import io.rrdma.bench.subject.Job;
import io.rrdma.bench.subject.Meter;
import io.rrdma.bench.subject.ReactiveClient;
import io.rrdma.bench.subject.Subject;
import io.rrdma.bench.subject.Workload;
import io.rrdma.reactor.Codec;
import io.rrdma.reactor.RdmaClient;
import io.rrdma.reactor.RdmaServer;
import io.rrdma.reactor.Route;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * The Reactor API with its default settings, which system properties may change. All messages are
 * arrays.
 */
public final class FluxSubject implements Subject {
  private static final Route<byte[], byte[]> ECHO = Route.of("echo", Codec.bytes(), Codec.bytes());
  private static final Route<Long, byte[]> STREAM =
      Route.of("stream", Codec.int64(), Codec.bytes());

  @Override
  public Set<Workload> workloads() {
    return ReactiveClient.workloads();
  }

  @Override
  public void serve(Job job, String place, Consumer<String> ready, Meter meter) {
    try (RdmaServer server =
        Objects.requireNonNull(
            RdmaServer.builder()
                .properties(System.getProperties())
                .onRequest(ECHO, request -> Mono.just(request))
                .onStream(STREAM, size -> elements(Math.toIntExact(size)))
                .bind(place)
                .block())) {
      ready.accept(server.address().toString());
      meter.awaitStop();
    }
  }

  @Override
  public void drive(Job job, String address, Meter meter) {
    try (RdmaClient client = RdmaClient.builder().properties(System.getProperties()).to(address)) {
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

package io.rrdma.bench.rrdma;

import io.rrdma.bench.subject.ArrayMessages;
import io.rrdma.bench.subject.Job;
import io.rrdma.bench.subject.Meter;
import io.rrdma.bench.subject.Payload;
import io.rrdma.bench.subject.ReactiveClient;
import io.rrdma.bench.subject.Subject;
import io.rrdma.bench.subject.Workload;
import io.rrdma.reactor.Codec;
import io.rrdma.reactor.RdmaClient;
import io.rrdma.reactor.RdmaServer;
import io.rrdma.reactor.Route;
import java.util.EnumSet;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * The Reactor API with its default settings, which system properties may change. Requests and
 * replies are arrays. A stream's codec writes and checks in place, as RSocket's zero-copy form
 * does.
 */
public final class FluxSubject implements Subject {
  private static final Route<byte[], byte[]> ECHO = Route.of("echo", Codec.bytes(), Codec.bytes());

  @Override
  public Set<Workload> workloads() {
    return EnumSet.of(Workload.LATENCY, Workload.BLOCK, Workload.PIPELINE, Workload.STREAM);
  }

  @Override
  public void serve(Job job, String place, Consumer<String> ready, Meter meter) {
    try (RdmaServer server =
        Objects.requireNonNull(
            RdmaServer.builder()
                .properties(System.getProperties())
                .onRequest(ECHO, request -> Mono.just(request))
                .onStream(stream(new Elements(job.size())), size -> elements(Math.toIntExact(size)))
                .bind(place)
                .block())) {
      ready.accept(server.address().toString());
      meter.awaitStop();
    }
  }

  @Override
  public void drive(Job job, String address, Meter meter) {
    try (RdmaClient client = RdmaClient.builder().properties(System.getProperties()).to(address)) {
      if (job.workload() == Workload.STREAM) {
        ReactiveClient.stream(
            client.stream(stream(new Elements(job.size())), (long) job.size()), meter);
      } else {
        ReactiveClient.request(
            job,
            new ArrayMessages(job.size()).calls(request -> client.request(ECHO, request)),
            meter);
      }
    }
  }

  private static Route<Long, Element> stream(Elements codec) {
    return Route.of("stream", Codec.int64(), codec);
  }

  private static Flux<Element> elements(int size) {
    Payload payload = new Payload(Job.of("flux", "", Workload.STREAM, size).size());
    return ReactiveClient.numbers(number -> new Element(payload, number));
  }

  private record Element(Payload payload, long number) {}

  /** Decodes one stream, in order. */
  private static final class Elements implements Codec<Element> {
    private final Payload expected;
    private long next;

    Elements(int size) {
      expected = new Payload(size);
    }

    @Override
    public int encode(Element element, MutableDirectBuffer buffer, int offset) {
      element.payload().write(buffer, offset, element.number());
      return element.payload().size();
    }

    @Override
    public Element decode(DirectBuffer buffer, int offset, int length) {
      expected.check(buffer, offset, length, next);
      return new Element(expected, next++);
    }
  }
}

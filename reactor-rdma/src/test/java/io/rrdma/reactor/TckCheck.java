package io.rrdma.reactor;

import static io.rrdma.testing.Await.PATIENCE;

import io.rrdma.reactor.session.Probe;
import io.rrdma.transport.Access;
import io.rrdma.transport.Region;
import io.rrdma.transport.RemoteRegion;
import io.rrdma.verbs.Device;
import io.rrdma.verbs.DeviceEvent;
import io.rrdma.verbs.Devices;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.reactivestreams.Publisher;
import org.reactivestreams.tck.PublisherVerification;
import org.reactivestreams.tck.TestEnvironment;
import org.testng.annotations.AfterClass;
import org.testng.annotations.AfterMethod;
import org.testng.annotations.BeforeClass;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * The Reactive Streams TCK on each publisher that the library hands out. The kit skips the rules
 * that need more elements than a publisher can have, and those that it has no test for.
 */
public abstract class TckCheck extends PublisherVerification<Object> {
  private static final Route<Long, Long> NUMBERS =
      Route.of("numbers", Codec.int64(), Codec.int64());
  private static final Route<Long, Long> MIRROR = Route.of("both", Codec.int64(), Codec.int64());
  private static final Route<Long, Long> HOLD = Route.of("hold", Codec.int64(), Codec.int64());
  private static final Route<Long, Long> MAYBE = Route.of("maybe", Codec.int64(), Codec.int64());
  private static final Route<Long, Long> SUM = Route.of("sum", Codec.int64(), Codec.int64());
  private static final Route<Long, Void> SINK = Route.of("sink", Codec.int64());
  private static final Route<Long, Long> MISSING =
      Route.of("missing", Codec.int64(), Codec.int64());

  final List<AutoCloseable> afterTest = new ArrayList<>();
  final AtomicReference<CompletableFuture<Flux<Long>>> held = new AtomicReference<>();
  Rig rig;
  RdmaServer server;
  RdmaClient client;
  private final long maxElements;

  TckCheck(long maxElements) {
    super(new TestEnvironment(PATIENCE.toMillis(), 15, 15), 1000);
    this.maxElements = maxElements;
  }

  abstract Publisher<?> publisher(long elements);

  /** Null if the publisher cannot be made to fail. */
  Publisher<?> failing() {
    return null;
  }

  @BeforeClass
  public void connect() {
    BlockingWatch.install();
    rig = new Rig(Setup.plain());
    server =
        rig.serve(
            Rig.basics()
                .onStream(NUMBERS, TckCheck::numbers)
                .onDuplex(MIRROR, numbers -> numbers)
                .onUpload(SUM, numbers -> numbers.reduce(Long::sum))
                .onDuplex(
                    HOLD,
                    numbers -> {
                      held.get().complete(numbers);
                      return Flux.never();
                    })
                .onRequest(MAYBE, count -> count == 0 ? Mono.empty() : Mono.just(count))
                .onSend(SINK, _ -> {}));
    client = rig.connect(server);
    Rig.assertWorks(client);
  }

  @AfterMethod(alwaysRun = true)
  public void tidy() throws Exception {
    while (!afterTest.isEmpty()) {
      afterTest.removeLast().close();
    }
  }

  @AfterClass
  public void disconnect() {
    rig.close();
    BlockingWatch.assertNone();
  }

  @Override
  @SuppressWarnings("unchecked")
  public Publisher<Object> createPublisher(long elements) {
    return (Publisher<Object>) publisher(elements);
  }

  @Override
  @SuppressWarnings("unchecked")
  public Publisher<Object> createFailedPublisher() {
    return (Publisher<Object>) failing();
  }

  @Override
  public long maxElementsFromPublisher() {
    return maxElements;
  }

  static Flux<Long> numbers(long count) {
    return Flux.<Long, Long>generate(
            () -> 0L,
            (next, sink) -> {
              sink.next(next);
              return next + 1;
            })
        .take(count);
  }

  public static class RequestCheck extends TckCheck {
    public RequestCheck() {
      super(1);
    }

    @Override
    Publisher<?> publisher(long elements) {
      return client.request(MAYBE, elements);
    }

    @Override
    Publisher<?> failing() {
      return client.request(MISSING, 0L);
    }
  }

  public static class SendCheck extends TckCheck {
    public SendCheck() {
      super(0);
    }

    @Override
    Publisher<?> publisher(long elements) {
      return client.send(SINK, 0L);
    }

    @Override
    Publisher<?> failing() {
      return client.send(Route.of("missing", Codec.int64()), 0L);
    }
  }

  public static class StreamCheck extends TckCheck {
    public StreamCheck() {
      super(Long.MAX_VALUE - 1);
    }

    @Override
    Publisher<?> publisher(long elements) {
      return client.stream(NUMBERS, elements);
    }

    @Override
    Publisher<?> failing() {
      return client.stream(MISSING, 0L);
    }
  }

  public static class DuplexCheck extends TckCheck {
    public DuplexCheck() {
      super(Long.MAX_VALUE - 1);
    }

    @Override
    Publisher<?> publisher(long elements) {
      return client.duplex(MIRROR, numbers(elements));
    }

    @Override
    Publisher<?> failing() {
      return client.duplex(MISSING, Flux.never());
    }
  }

  public static class UploadCheck extends TckCheck {
    public UploadCheck() {
      super(1);
    }

    @Override
    Publisher<?> publisher(long elements) {
      return client.upload(SUM, numbers(3 * elements));
    }

    @Override
    Publisher<?> failing() {
      return client.upload(MISSING, Flux.never());
    }
  }

  /** What a duplex or an upload handler is given. Each subscriber gets a call of its own. */
  public static class HandlersRequestsCheck extends TckCheck {
    public HandlersRequestsCheck() {
      super(Long.MAX_VALUE - 1);
    }

    @Override
    Publisher<?> publisher(long elements) {
      return requestsOf(numbers(elements));
    }

    @Override
    Publisher<?> failing() {
      return requestsOf(Flux.error(new IllegalStateException()));
    }

    private Publisher<Long> requestsOf(Flux<Long> source) {
      return subscriber -> {
        held.set(new CompletableFuture<>());
        afterTest.add(Recorder.of(client.duplex(HOLD, source), 1)::cancel);
        held.get().join().subscribe(subscriber);
      };
    }
  }

  public static class ConnectCheck extends TckCheck {
    public ConnectCheck() {
      super(1);
    }

    @Override
    Publisher<?> publisher(long elements) {
      return elements == 0 ? client.connect().then() : client.connect();
    }

    @Override
    Publisher<?> failing() {
      return rig.connect(RdmaClient.builder(), rig.vacantAddress()).connect();
    }
  }

  public static class BindCheck extends TckCheck {
    public BindCheck() {
      super(1);
    }

    /** Each subscriber gets an address of its own. */
    @Override
    Publisher<?> publisher(long elements) {
      return (Publisher<Object>)
          subscriber -> {
            Mono<RdmaServer> bound = builder().bind(rig.setup.engine().newAddress());
            (elements == 0 ? bound.then() : bound).subscribe(subscriber);
          };
    }

    @Override
    Publisher<?> failing() {
      return builder().bind(server.address().toString());
    }

    private ServerBuilder builder() {
      return RdmaServer.builder().transport(rig.serverSide());
    }
  }

  /** Also stands for {@code onClose} and {@code revoke}, which are the same signal. */
  public static class DrainCheck extends TckCheck {
    public DrainCheck() {
      super(0);
    }

    @Override
    Publisher<?> publisher(long elements) {
      return rig.connect(server).drain();
    }
  }

  /** Also stands for the other operations and for grants, which are the same publisher. */
  public static class OperationCheck extends TckCheck {
    public OperationCheck() {
      super(1);
    }

    @Override
    Publisher<?> publisher(long elements) {
      Peer peer = client.connect().block(PATIENCE);
      Region region = rig.clientSide().allocate(8);
      RemoteRegion remote = peer.grant(region, 0, 8, Access.ALL).block(PATIENCE).remote();
      Peer other = Probe.session(server).peer();
      return elements == 0
          ? other.read(remote, 0, rig.serverSide().allocate(8), 0, 8)
          : other.fetchAndAdd(remote, 0, 1);
    }

    @Override
    Publisher<?> failing() {
      return client
          .connect()
          .block(PATIENCE)
          .fetchAndAdd(new RemoteRegion(0, 8, 0, Access.READ), 0, 1);
    }
  }

  /** A closed client has one state left. */
  public static class StatesCheck extends TckCheck {
    public StatesCheck() {
      super(1);
    }

    @Override
    Publisher<?> publisher(long elements) {
      RdmaClient closed = rig.connect(server);
      closed.drain().block(PATIENCE);
      return closed.states().skip(1 - elements);
    }
  }

  /** A queue has no last completion, so the kit's count is cut off downstream. */
  public static class CompletionsCheck extends TckCheck {
    public CompletionsCheck() {
      super(1000);
    }

    @Override
    Publisher<?> publisher(long elements) {
      Device device = Devices.open("shm");
      afterTest.add(device);
      return (Publisher<Object>)
          subscriber -> {
            Flusher flusher = new Flusher(device, 1024).complete(Math.min(elements, 1000));
            afterTest.add(flusher);
            RdmaFlux.completions(flusher.queue)
                .take(elements)
                .<Object>map(completion -> completion.id())
                .subscribe(subscriber);
          };
    }

    @Override
    Publisher<?> failing() {
      Device device = Devices.open("shm");
      Flusher flusher = new Flusher(device, 1);
      afterTest.addAll(List.of(device, flusher));
      return RdmaFlux.completions(flusher.complete(flusher.queue.capacity() + 1).queue);
    }
  }

  /** Each overrun is an event, and the device's close is the last. */
  public static class EventsCheck extends TckCheck {
    public EventsCheck() {
      super(100);
    }

    @Override
    Publisher<?> publisher(long elements) {
      return (Publisher<Object>)
          subscriber -> {
            try (Device device = Devices.open("shm")) {
              RdmaFlux.events(device)
                  .filter(event -> event.type() == DeviceEvent.Type.CQ_ERROR)
                  .subscribe(subscriber);
              for (long i = 0; i < Math.min(elements, 100); i++) {
                try (Flusher flusher = new Flusher(device, 1)) {
                  flusher.complete(flusher.queue.capacity() + 1);
                }
              }
            }
          };
    }
  }
}

package io.rrdma.reactor.rsocket;

import io.netty.buffer.ByteBufAllocator;
import io.netty.util.ResourceLeakDetector;
import io.rrdma.reactor.RdmaFlux;
import io.rrdma.testing.Await;
import io.rrdma.testing.TestEngine;
import io.rrdma.transport.Counter;
import io.rrdma.transport.Transport;
import io.rsocket.Payload;
import io.rsocket.RSocket;
import io.rsocket.test.TransportTest;
import io.rsocket.util.RSocketProxy;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.Timeout;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.SignalType;

/** RSocket's own suite, which also fails on any buffer that is not released. */
@Tag("host")
@Timeout(300)
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class ContractTest implements TransportTest {
  private final TestEngine engine;
  private Transport transport;
  private TransportPair<String, RSocketListener> pair;

  ContractTest(String engine) {
    this.engine = TestEngine.parse(engine);
  }

  @BeforeAll
  void start() {
    ResourceLeakDetector.setLevel(ResourceLeakDetector.Level.PARANOID);
    // The suite waits for the peer after every few payloads. One loop for both ends makes that
    // cheap
    // on a machine with no core to spare.
    transport = RdmaFlux.transportBuilder().sleepAfter(Duration.ZERO).build();
  }

  @BeforeEach
  void connect() {
    pair =
        new TransportPair<>(
            engine::newAddress,
            (_, server, allocator) ->
                RdmaClientTransport.create(server.address().toString(), options(allocator)),
            (address, allocator) -> RdmaServerTransport.create(address, options(allocator)));
  }

  @AfterAll
  void stop() {
    Await.until("no connection is left", () -> transport.count(Counter.CONNECTIONS) == 0);
    transport.close();
  }

  @Override
  public Duration getTimeout() {
    return Duration.ofMinutes(4);
  }

  @Override
  public TransportPair<String, RSocketListener> getTransportPair() {
    return pair;
  }

  /**
   * A {@code StepVerifier} spins from its subscription until the end, and one test has twelve at
   * once, which starve everything else on a small machine. Here they sleep in the subscription.
   */
  @Override
  public RSocket getClient() {
    return new RSocketProxy(TransportTest.super.getClient()) {
      @Override
      public Flux<Payload> requestChannel(Publisher<Payload> requests) {
        Flux<Payload> replies = super.requestChannel(requests);
        return Flux.from(
            subscriber -> {
              CompletableFuture<SignalType> ended = new CompletableFuture<>();
              replies.doFinally(ended::complete).subscribe(subscriber);
              ended.orTimeout(getTimeout().toSeconds(), TimeUnit.SECONDS).join();
            });
      }
    };
  }

  private RSocketOptions options(ByteBufAllocator allocator) {
    return RSocketOptions.defaults().withTransport(transport).withAllocator(allocator);
  }
}

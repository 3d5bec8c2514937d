package io.rrdma.reactor;

import static io.rrdma.testing.Await.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.reactor.session.Probe;
import io.rrdma.testing.Await;
import io.rrdma.transport.Counter;
import io.rrdma.transport.Threading;
import io.rrdma.transport.Transport;
import io.rrdma.transport.TransportBuilder;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.UnaryOperator;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Servers and clients for one test. Closing it checks that no call or buffer is left. */
final class Rig implements AutoCloseable {
  static final Route<String, String> ECHO = Route.of("echo", Codec.utf8(), Codec.utf8());
  static final Route<String, String> NEVER = Route.of("never", Codec.utf8(), Codec.utf8());
  static final Route<byte[], byte[]> MIRROR = Route.of("mirror", Codec.bytes(), Codec.bytes());
  static final Route<Long, Long> COUNT = Route.of("count", Codec.int64(), Codec.int64());

  final Setup setup;
  private final List<RdmaEndpoint> endpoints = new CopyOnWriteArrayList<>();
  private final List<Runnable> closers = new ArrayList<>();
  private final List<Transport> transports = new ArrayList<>();
  private Transport serverSide;
  private Transport clientSide;

  Rig(Setup setup) {
    this.setup = setup;
  }

  /** A builder with the routes above. */
  static ServerBuilder basics() {
    return RdmaServer.builder()
        .onRequest(ECHO, Mono::just)
        .onRequest(NEVER, _ -> Mono.never())
        .onRequest(MIRROR, bytes -> Mono.just(bytes))
        .onStream(COUNT, count -> Flux.range(0, count.intValue()).map(Long::valueOf));
  }

  static CallException assertFails(
      Reason reason, boolean mayHaveRun, String text, Publisher<?> call) {
    CallException error =
        assertThrows(CallException.class, () -> Flux.from(call).blockLast(PATIENCE));
    assertEquals(reason, error.reason(), error.getMessage());
    assertEquals(mayHaveRun, error.mayHaveRun(), error.getMessage());
    assertTrue(error.getMessage().contains(text), error.getMessage());
    return error;
  }

  static void assertWorks(Caller caller) {
    assertEquals("still here", caller.request(ECHO, "still here").block(PATIENCE));
  }

  static void awaitCount(RdmaEndpoint endpoint, CallCounter counter, long expected) {
    Await.until(counter + " is " + expected, () -> endpoint.count(counter) == expected);
  }

  RdmaServer serve(ServerBuilder builder) {
    return serve(builder, setup.engine().newAddress());
  }

  RdmaServer serve(ServerBuilder builder, String address) {
    return watch(builder.transport(serverSide()).bind(address).block(PATIENCE));
  }

  RdmaClient connect(RdmaServer server) {
    return connect(RdmaClient.builder(), server.address().toString());
  }

  RdmaClient connect(ClientBuilder builder, RdmaServer server) {
    return connect(builder, server.address().toString());
  }

  RdmaClient connect(ClientBuilder builder, String... addresses) {
    return watch(builder.transport(clientSide()).to(addresses));
  }

  /** An address at which nobody listens. */
  String vacantAddress() {
    RdmaServer gone = serve(RdmaServer.builder());
    gone.drain().block(PATIENCE);
    return gone.address().toString();
  }

  <E extends RdmaEndpoint> E watch(E endpoint) {
    endpoints.add(endpoint);
    return endpoint;
  }

  Transport serverSide() {
    if (serverSide == null) {
      serverSide = transport(UnaryOperator.identity());
    }
    return serverSide;
  }

  Transport clientSide() {
    if (clientSide == null) {
      clientSide = transport(UnaryOperator.identity());
    }
    return clientSide;
  }

  void serverSide(UnaryOperator<TransportBuilder> settings) {
    serverSide = transport(settings);
  }

  void clientSide(UnaryOperator<TransportBuilder> settings) {
    clientSide = transport(settings);
  }

  Transport transport(UnaryOperator<TransportBuilder> settings) {
    TransportBuilder builder =
        RdmaFlux.transportBuilder()
            .threading(setup.threading())
            .maxConnections(16)
            .connectTimeout(PATIENCE)
            .heartbeatTimeout(PATIENCE)
            .closeTimeout(PATIENCE)
            .adapterTestMode(setup.engine().adapterTestMode());
    if (setup.tight()) {
      builder.window(4).bufferBytes(256);
    }
    Transport transport = settings.apply(builder).build();
    transports.add(transport);
    closers.add(setup.threading() == Threading.CALLER ? poll(transport) : transport::close);
    return transport;
  }

  @Override
  public void close() {
    try {
      endpoints.reversed().forEach(RdmaEndpoint::close);
      for (RdmaEndpoint endpoint : endpoints) {
        endpoint.onClose().block(PATIENCE);
        assertEquals(0, endpoint.count(CallCounter.PEERS));
        assertEquals(0, endpoint.count(CallCounter.BUFFERED_BYTES));
        assertEquals(0, Probe.limits(endpoint).served().used());
        assertEquals(0, Probe.limits(endpoint).requestBytes().used());
        assertEquals(0, Probe.limits(endpoint).unsent().used());
      }
    } finally {
      closers.reversed().forEach(Runnable::run);
    }
    for (Transport transport : transports) {
      assertEquals(0, transport.count(Counter.SEND_BUFFERS_IN_USE));
      assertEquals(0, transport.count(Counter.REASSEMBLY_BYTES));
    }
  }

  /** Polls as an application would, and returns what stops that and closes the transport. */
  private static Runnable poll(Transport transport) {
    CompletableFuture<Void> polling = new CompletableFuture<>();
    CompletableFuture<Void> stop = new CompletableFuture<>();
    Thread thread =
        Thread.ofPlatform()
            .daemon()
            .start(
                () -> {
                  try (transport) {
                    transport.poll();
                    polling.complete(null);
                    while (!stop.isDone()) {
                      transport.poll(Duration.ofSeconds(1));
                    }
                  } catch (RdmaException e) {
                    assertEquals(Reason.CLOSED, e.reason());
                  }
                });
    polling.join();
    return () -> {
      stop.complete(null);
      thread.interrupt();
      Await.until("the polling thread ends", () -> !thread.isAlive());
    };
  }
}

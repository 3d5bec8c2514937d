package io.rrdma.stress;

import io.rrdma.reactor.CallException;
import io.rrdma.reactor.Caller;
import io.rrdma.reactor.RdmaClient;
import io.rrdma.reactor.RdmaFlux;
import io.rrdma.stress.Hoarder.Hoard;
import io.rrdma.transport.Transport;
import io.rrdma.verbs.RdmaException.Reason;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * A round in which a server runs short of direct memory, and then of heap, while a crowd calls it.
 * Calls may fail meanwhile, but none may hang or be blamed. Afterwards the server must serve.
 */
final class Shortage {
  private static final int CROWD = 32;
  private static final int LARGE_BYTES = 512 << 10;
  private static final Duration DEADLINE = Duration.ofSeconds(10);

  /** What a failure to allocate may look like, in the library or in the application's code. */
  private static final Set<Reason> OUT_OF_HEAP =
      Set.of(
          Reason.LIMIT_REACHED, Reason.CONNECTION_LOST, Reason.CODEC_FAILED, Reason.HANDLER_FAILED);

  private final SoakService service;
  private final AtomicLong ids = new AtomicLong();

  Shortage(SoakService service) {
    this.service = service;
  }

  void run(String listenAt) {
    try (Hoarder server = new Hoarder(service, listenAt);
        Transport transport =
            RdmaFlux.transportBuilder().shmDirectory(Path.of(service.shmDirectory())).build()) {
      String address = server.awaitAddress();
      List<RdmaClient> clients =
          Stream.generate(() -> RdmaClient.builder().transport(transport).to(address))
              .limit(CROWD + 2)
              .toList();
      try {
        squeeze(server, address, clients);
      } finally {
        clients.forEach(RdmaClient::close);
      }
    } catch (IOException | RuntimeException e) {
      service.findings().violate(e);
    }
  }

  /**
   * A client connects at its first call. The first is in from the start, and the last comes late.
   */
  private void squeeze(Hoarder server, String address, List<RdmaClient> clients)
      throws IOException {
    List<RdmaClient> resident = clients.subList(0, 1);
    List<RdmaClient> crowd = clients.subList(1, CROWD + 1);
    await(echo(resident, 1, Set.of(), address + " before a shortage"));

    server.hold(Hoard.DIRECT_MEMORY);
    String when = address + " short of direct memory";
    await(
        echo(crowd, 1, Set.of(Reason.LIMIT_REACHED), when),
        Flux.defer(() -> echo(resident, 1, Set.of(), when)).repeat(CROWD));

    server.hold(Hoard.NOTHING);
    awaitServed(crowd, 1, address + " after a shortage of direct memory");

    for (Hoard hoard : List.of(Hoard.MOST_HEAP, Hoard.NEARLY_ALL_HEAP)) {
      server.hold(hoard);
      String during = address + " short of heap";
      await(
          Flux.defer(() -> echo(crowd, LARGE_BYTES, OUT_OF_HEAP, during)).repeat(2),
          Flux.defer(() -> echo(resident, 1, Set.of(), during)).repeat(CROWD));

      server.hold(Hoard.NOTHING);
      awaitServed(clients, LARGE_BYTES, address + " after a shortage of heap");
    }
    service.findings().count("shortages survived");
  }

  /** A client that was refused or cut off may need to connect again. */
  private void awaitServed(List<RdmaClient> clients, int bytes, String when) {
    for (RdmaClient client : clients) {
      Mono.defer(() -> echo(List.of(client), bytes, OUT_OF_HEAP, when).next())
          .repeatWhenEmpty(tries -> tries.delayElements(Duration.ofMillis(100)))
          .timeout(
              RandomCaller.HANG,
              Mono.error(() -> new IllegalStateException("Nobody serves " + when)))
          .block();
    }
  }

  /** One call from each client, all at once. */
  private Flux<?> echo(List<RdmaClient> clients, int bytes, Set<Reason> allowed, String when) {
    return Flux.merge(
            clients.stream()
                .map(client -> echo(client.withTimeout(DEADLINE), bytes, allowed))
                .toList())
        .onErrorMap(error -> new IllegalStateException("A call failed on " + when, error));
  }

  private Mono<?> echo(Caller caller, int bytes, Set<Reason> allowed) {
    // An odd id is answered on the loop, and not by a scheduler of the application's.
    Parcel parcel = new Parcel(2 * ids.incrementAndGet() + 1, 0, bytes);
    return caller
        .request(SoakService.ECHO, parcel)
        .filter(parcel::equals)
        .single()
        .doOnError(_ -> service.findings().count("calls failed by a shortage"))
        .onErrorComplete(
            error -> error instanceof CallException call && allowed.contains(call.reason()));
  }

  private static void await(Flux<?>... calls) {
    Flux.merge(calls).blockLast(RandomCaller.HANG);
  }
}

package io.rrdma.ratis.rpc;

import io.rrdma.reactor.RdmaClient;
import io.rrdma.reactor.Route;
import io.rrdma.transport.Transport;
import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.util.IOUtils;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;

/** A client for each known peer. It reconnects by itself, so Ratis never has to reset it. */
final class Peers {
  /** A follower that has come back must hear from the leader before its election timeout. */
  private static final Duration MAX_BACKOFF = Duration.ofMillis(100);

  private record Link(String address, RdmaClient client) {}

  private final Transport transport;
  private final Duration connectWait;
  private final Map<RaftPeerId, String> addresses = new ConcurrentHashMap<>();
  private final Map<RaftPeerId, Link> links = new ConcurrentHashMap<>();

  Peers(Transport transport, Duration connectWait) {
    this.transport = transport;
    this.connectWait = connectWait;
  }

  void add(Collection<RaftPeer> peers) {
    for (RaftPeer peer : peers) {
      if (peer.getAddress() != null && !peer.getAddress().isEmpty()) {
        addresses.put(peer.getId(), peer.getAddress());
      }
    }
  }

  Mono<RdmaClient> client(RaftPeerId id) {
    return Mono.fromCallable(
        () -> {
          String address = addresses.get(id);
          if (address == null) {
            throw new IOException(
                "No address is known for the peer " + id + ": give its RaftPeer one");
          }
          return links
              .compute(
                  id,
                  (_, link) ->
                      link != null && link.address().equals(address)
                          ? link
                          : replace(link, address))
              .client();
        });
  }

  <I, O> Mono<O> request(RaftPeerId id, Route<I, O> route, I request, Duration timeout) {
    return client(id).flatMap(client -> client.withTimeout(timeout).request(route, request));
  }

  /** Waits as Ratis expects: an interrupt is an {@code InterruptedIOException}. */
  static <T> T await(Mono<T> call) throws IOException {
    CompletableFuture<T> reply = start(call);
    try {
      return IOUtils.getFromFuture(reply, () -> "A call to a Ratis server was");
    } finally {
      reply.cancel(false);
    }
  }

  /** Completes off the loop, since Ratis may block in what follows. */
  static <T> CompletableFuture<T> later(Mono<T> call) {
    return start(call.publishOn(RdmaRpc.SCHEDULER));
  }

  void close() {
    links.values().forEach(link -> link.client().close());
    transport.close();
  }

  private static <T> CompletableFuture<T> start(Mono<T> call) {
    CompletableFuture<T> reply = new CompletableFuture<>();
    Disposable running =
        call.single()
            .subscribe(reply::complete, e -> reply.completeExceptionally(RatisFailures.toRatis(e)));
    CompletableFuture<T> _ = reply.whenComplete((_, _) -> running.dispose());
    return reply;
  }

  private Link replace(@Nullable Link old, String address) {
    if (old != null) {
      old.client().close();
    }
    return new Link(
        address,
        RdmaClient.builder()
            .transport(transport)
            .connectWait(connectWait)
            .reconnectWait(connectWait)
            .maxBackoff(MAX_BACKOFF)
            .to(address));
  }
}

package io.rrdma.basics;

import io.rrdma.reactor.Codec;
import io.rrdma.reactor.RdmaClient;
import io.rrdma.reactor.RdmaServer;
import io.rrdma.reactor.Route;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A service and its client. They could as well be two processes, or two hosts. */
public final class Greeter {
  static final Route<String, String> GREET = Route.of("greet", Codec.utf8(), Codec.utf8());
  static final Route<String, String> SPELL = Route.of("spell", Codec.utf8(), Codec.utf8());

  public static void main(String[] args) {
    String address = args.length > 0 ? args[0] : "shm://greeter";
    try (RdmaServer _ =
            RdmaServer.builder()
                .onRequest(GREET, name -> Mono.just("hello " + name))
                .onStream(SPELL, word -> Flux.fromArray(word.split("")))
                .bind(address)
                .block();
        RdmaClient client = RdmaClient.to(address)) {
      System.out.println(client.request(GREET, "Ada").block());
      System.out.println(client.stream(SPELL, "RDMA").collectList().block());
    }
  }
}

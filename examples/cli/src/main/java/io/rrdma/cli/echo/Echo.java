package io.rrdma.cli.echo;

import io.rrdma.cli.console.CommandFailure;
import io.rrdma.cli.console.Console;
import io.rrdma.reactor.Codec;
import io.rrdma.reactor.RdmaClient;
import io.rrdma.reactor.RdmaServer;
import io.rrdma.reactor.Route;
import java.util.Objects;
import java.util.function.Supplier;
import reactor.core.publisher.Mono;

/** The echo service. System properties such as {@code rrdma.transport.spin} reach both its ends. */
final class Echo {
  static final Route<byte[], byte[]> PING = Route.of("ping", Codec.bytes(), Codec.bytes());
  static final Route<byte[], byte[]> PIPE = Route.of("pipe", Codec.bytes(), Codec.bytes());

  private Echo() {}

  static RdmaServer serve(String address) {
    return configured(
        () ->
            Objects.requireNonNull(
                RdmaServer.builder()
                    .properties(System.getProperties())
                    .onRequest(PING, bytes -> Mono.just(bytes))
                    .onDuplex(PIPE, chunks -> chunks)
                    .bind(address)
                    .block()));
  }

  static RdmaClient client(String address) {
    return configured(() -> RdmaClient.builder().properties(System.getProperties()).to(address));
  }

  private static <T> T configured(Supplier<T> endpoint) {
    try {
      return endpoint.get();
    } catch (IllegalArgumentException e) {
      throw new CommandFailure(Console.USAGE, String.valueOf(e.getMessage()), e);
    }
  }
}

package io.rrdma.cli.echo;

import io.rrdma.cli.console.CommandFailure;
import io.rrdma.cli.console.Console;
import io.rrdma.reactor.Codec;
import io.rrdma.reactor.RdmaClient;
import io.rrdma.reactor.RdmaServer;
import io.rrdma.reactor.Route;
import java.util.Objects;
import java.util.Properties;
import java.util.function.Supplier;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import reactor.core.publisher.Mono;

/**
 * A mixin for both ends of the echo service. System properties such as {@code rrdma.transport.spin}
 * reach them.
 */
final class Echo {
  static final Route<byte[], byte[]> PING = Route.of("ping", Codec.bytes(), Codec.bytes());
  static final Route<byte[], byte[]> PIPE = Route.of("pipe", Codec.bytes(), Codec.bytes());

  @Parameters(
      paramLabel = "ADDRESS",
      description = "shm://name, iwarp://host:port, rdma://host:port, or host:port.")
  private String address;

  @Option(
      names = "--require-rdma",
      description = "With host:port, fail unless an adapter carries the connection.")
  private boolean requireRdma;

  Echo(String address) {
    this.address = address;
  }

  RdmaServer serve() {
    return configured(
        () ->
            Objects.requireNonNull(
                RdmaServer.builder()
                    .properties(settings())
                    .onRequest(PING, bytes -> Mono.just(bytes))
                    .onDuplex(PIPE, chunks -> chunks)
                    .bind(address)
                    .block()));
  }

  RdmaClient client() {
    return configured(() -> RdmaClient.builder().properties(settings()).to(address));
  }

  private Properties settings() {
    Properties settings = new Properties();
    settings.putAll(System.getProperties());
    if (requireRdma) {
      settings.setProperty("rrdma.transport.requireRdma", "true");
    }
    return settings;
  }

  private static <T> T configured(Supplier<T> endpoint) {
    try {
      return endpoint.get();
    } catch (IllegalArgumentException e) {
      throw new CommandFailure(Console.USAGE, String.valueOf(e.getMessage()), e);
    }
  }
}

package io.rrdma.cli.echo;

import io.rrdma.cli.console.TransportOptions;
import io.rrdma.reactor.Codec;
import io.rrdma.reactor.RdmaClient;
import io.rrdma.reactor.RdmaServer;
import io.rrdma.reactor.Route;
import java.util.Objects;
import picocli.CommandLine.Mixin;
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

  @Mixin private TransportOptions transport = new TransportOptions();
  @Mixin private TlsOptions tls = new TlsOptions();

  Echo(String address) {
    this.address = address;
  }

  RdmaServer serve() {
    return TransportOptions.configured(
        () ->
            Objects.requireNonNull(
                RdmaServer.builder()
                    .properties(tls.forServer(transport.properties()))
                    .onRequest(PING, bytes -> Mono.just(bytes))
                    .onDuplex(PIPE, chunks -> chunks)
                    .bind(address)
                    .block()));
  }

  RdmaClient client() {
    return TransportOptions.configured(
        () -> RdmaClient.builder().properties(tls.forClient(transport.properties())).to(address));
  }
}

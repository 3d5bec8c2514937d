package io.rrdma.reactor;

import io.rrdma.reactor.settings.EndpointSettings;
import io.rrdma.transport.settings.Setting;
import java.util.List;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Calls a server, or {@linkplain ClientBuilder#balance several replicas}, over connections that it
 * makes on first use and again after a loss.
 */
public interface RdmaClient extends Caller, RdmaEndpoint {
  /** A client with the default settings: see {@link ClientBuilder#to}. */
  static RdmaClient to(String... addresses) {
    return builder().to(addresses);
  }

  static ClientBuilder builder() {
    return new ClientBuilder();
  }

  /** The settings under {@code rrdma.client.}, for a framework that maps its own onto them. */
  static List<Setting<?>> settings() {
    return EndpointSettings.CLIENT;
  }

  /**
   * Connects if need be, waiting as a call would, and gives a server that is connected. With
   * several loops it waits for each.
   */
  Mono<Peer> connect();

  /**
   * The present state and each later one: {@code CONNECTED} while any connection takes calls. A
   * slow subscriber gets only the latest.
   */
  Flux<ConnectionState> states();
}

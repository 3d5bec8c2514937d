package io.rrdma.boot;

import io.rrdma.boot.RdmaProperties.Endpoint;
import io.rrdma.reactor.ClientBuilder;
import io.rrdma.reactor.RdmaClient;
import io.rrdma.verbs.RdmaException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.springframework.beans.factory.DisposableBean;
import reactor.core.publisher.Flux;

/**
 * The clients under {@code rrdma.clients.}. Each is also a bean, whose qualifier is its name. They
 * drain together once the beans that use them are destroyed. Any thread may call.
 */
public final class RdmaClients implements DisposableBean {
  private final Map<String, RdmaClient> clients = new TreeMap<>();

  RdmaClients(Map<String, Endpoint> endpoints, List<RdmaClientCustomizer> customizers) {
    try {
      endpoints.forEach((name, endpoint) -> clients.put(name, make(name, endpoint, customizers)));
    } catch (RuntimeException e) {
      clients.values().forEach(RdmaClient::close);
      throw e;
    }
  }

  public Set<String> names() {
    return Collections.unmodifiableSet(clients.keySet());
  }

  /**
   * The client of that name, which the caller must leave open.
   *
   * @throws IllegalArgumentException if there is none
   */
  public RdmaClient get(String name) {
    RdmaClient client = clients.get(name);
    if (client == null) {
      throw new IllegalArgumentException(
          "There is no client '%s': set rrdma.clients.%s.address, or choose from %s"
              .formatted(name, name, names()));
    }
    return client;
  }

  @Override
  public void destroy() {
    try {
      Flux.fromIterable(clients.values())
          .flatMap(client -> client.drain().onErrorComplete(), Integer.MAX_VALUE)
          .blockLast();
    } finally {
      clients.values().forEach(RdmaClient::close);
    }
  }

  private static RdmaClient make(
      String name, Endpoint endpoint, List<RdmaClientCustomizer> customizers) {
    try {
      ClientBuilder builder = RdmaClient.builder();
      customizers.forEach(customizer -> customizer.customize(name, builder));
      return builder.to(endpoint.address());
    } catch (RdmaException | IllegalArgumentException e) {
      throw Misconfiguration.of(endpoint.prefix(), e);
    }
  }
}

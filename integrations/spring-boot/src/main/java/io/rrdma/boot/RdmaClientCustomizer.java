package io.rrdma.boot;

import io.rrdma.reactor.ClientBuilder;

/**
 * A bean that sets what no property can, such as one client's interceptor. Customizers run in their
 * order. The properties and interceptor beans are applied at order 0.
 */
@FunctionalInterface
public interface RdmaClientCustomizer {
  /** Is called once for each client, with its name under {@code rrdma.clients.}. */
  void customize(String name, ClientBuilder builder);
}

package io.rrdma.boot;

import io.rrdma.reactor.ServerBuilder;

/**
 * A bean that sets what no property can, such as the admission hook. Customizers run in their
 * order. The properties, routes and interceptor beans are applied at order 0.
 */
@FunctionalInterface
public interface RdmaServerCustomizer {
  void customize(ServerBuilder builder);
}

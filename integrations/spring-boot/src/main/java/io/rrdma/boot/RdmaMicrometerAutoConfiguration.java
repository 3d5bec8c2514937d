package io.rrdma.boot;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.search.Search;
import io.micrometer.observation.ObservationRegistry;
import io.rrdma.reactor.RdmaEndpoint;
import io.rrdma.reactor.micrometer.RdmaMetrics;
import io.rrdma.reactor.micrometer.RdmaObservations;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;

/**
 * Observes every call if there is an {@code ObservationRegistry} bean, and offers the counters of
 * the server and the clients as meters.
 */
@AutoConfiguration
public final class RdmaMicrometerAutoConfiguration {
  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(MeterBinder.class)
  static final class Meters {
    @Bean
    MeterBinder rrdmaMeters(RdmaClients clients, ObjectProvider<RdmaServerLifecycle> lifecycle) {
      return registry -> {
        clients.names().forEach(name -> bind(registry, clients.get(name), "client", name));
        lifecycle.ifAvailable(
            it -> it.onStart(server -> bind(registry, server, "server", "server")));
      };
    }

    private static void bind(MeterRegistry registry, RdmaEndpoint source, String end, String name) {
      // A server that is started again takes over the meters of the last.
      Search.in(registry)
          .name(meter -> meter.startsWith("rrdma."))
          .tags("end", end, "name", name)
          .meters()
          .forEach(registry::remove);
      RdmaMetrics.of(source, "end", end, "name", name).bindTo(registry);
    }
  }

  /** Spring Framework itself brings the Observation API, so this needs no condition. */
  RdmaMicrometerAutoConfiguration() {}

  @Bean
  @Order(Ordered.HIGHEST_PRECEDENCE)
  RdmaServerCustomizer rrdmaServerObservations(ObjectProvider<ObservationRegistry> registry) {
    return builder -> registry.ifUnique(it -> builder.intercept(RdmaObservations.server(it)));
  }

  @Bean
  @Order(Ordered.HIGHEST_PRECEDENCE)
  RdmaClientCustomizer rrdmaClientObservations(ObjectProvider<ObservationRegistry> registry) {
    return (name, builder) ->
        registry.ifUnique(it -> builder.intercept(RdmaObservations.client(it, "name", name)));
  }
}

package io.rrdma.boot;

import io.rrdma.boot.RdmaProperties.Endpoint;
import io.rrdma.reactor.ClientInterceptor;
import io.rrdma.reactor.Routes;
import io.rrdma.reactor.ServerInterceptor;
import java.util.Objects;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.annotation.Order;
import org.springframework.core.env.Environment;

/**
 * A server for the {@link Routes} beans if {@code rrdma.server.address} is set, and a client for
 * each name under {@code rrdma.clients.}. Interceptor beans wrap the calls in their order.
 */
@AutoConfiguration
@Import(ClientBeans.class)
public final class RdmaAutoConfiguration {
  static final String SERVER_ADDRESS = "rrdma.server.address";

  RdmaAutoConfiguration() {}

  @Bean
  RdmaProperties rrdmaProperties(Environment environment) {
    return new RdmaProperties(environment);
  }

  @Bean
  @ConditionalOnProperty(SERVER_ADDRESS)
  RdmaServerLifecycle rrdmaServer(
      RdmaProperties properties,
      ObjectProvider<RdmaServerCustomizer> customizers,
      ApplicationEventPublisher events) {
    return new RdmaServerLifecycle(properties.server, customizers.orderedStream().toList(), events);
  }

  @Bean(ClientBeans.OWNER)
  RdmaClients rrdmaClients(
      RdmaProperties properties, ObjectProvider<RdmaClientCustomizer> customizers) {
    return new RdmaClients(properties.clients, customizers.orderedStream().toList());
  }

  @Bean
  @Order(0)
  RdmaServerCustomizer rrdmaServerSettings(
      RdmaProperties properties,
      ObjectProvider<Routes> routes,
      ObjectProvider<ServerInterceptor> interceptors,
      ObjectProvider<SslBundles> bundles) {
    return builder -> {
      Endpoint server = properties.server;
      builder.properties(server.settings());
      if (!server.bundle().isEmpty()) {
        builder.tls(BundleTls.of(server, true, bundles.getIfAvailable()));
      }
      routes.orderedStream().forEach(builder::routes);
      interceptors.orderedStream().forEach(builder::intercept);
    };
  }

  @Bean
  @Order(0)
  RdmaClientCustomizer rrdmaClientSettings(
      RdmaProperties properties,
      ObjectProvider<ClientInterceptor> interceptors,
      ObjectProvider<SslBundles> bundles) {
    return (name, builder) -> {
      Endpoint client = Objects.requireNonNull(properties.clients.get(name));
      builder.properties(client.settings());
      if (!client.bundle().isEmpty()) {
        builder.tls(BundleTls.of(client, false, bundles.getIfAvailable()));
      }
      interceptors.orderedStream().forEach(builder::intercept);
    };
  }

  @Bean
  @ConditionalOnBean(Routes.class)
  SmartInitializingSingleton rrdmaUnservedRoutes(RdmaProperties properties) {
    return () -> {
      if (properties.server.address().isEmpty()) {
        LogFactory.getLog(RdmaAutoConfiguration.class)
            .warn("No server serves the Routes beans: set " + SERVER_ADDRESS);
      }
    };
  }
}

package io.rrdma.boot;

import io.rrdma.boot.RdmaProperties.WebFlux;
import io.rrdma.netty.reactor.RdmaLoopResources;
import java.util.function.Predicate;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.http.client.reactive.ClientHttpConnectorBuilder;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Fallback;
import org.springframework.core.annotation.Order;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.http.client.reactive.ClientHttpConnector;

/**
 * Serves a WebFlux application at {@code rrdma.webflux.address} too, and has {@code WebClient}s
 * reach {@code rrdma.webflux.peers} on their engines. Whatever used TCP before still does.
 */
@AutoConfiguration(after = RdmaAutoConfiguration.class)
@ConditionalOnClass(name = ClientBeans.HTTP_CLIENT)
@Conditional(RdmaWebFluxAutoConfiguration.IsOn.class)
public final class RdmaWebFluxAutoConfiguration {
  abstract static class OnWebFlux implements Condition, Predicate<WebFlux> {
    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
      return test(new RdmaProperties(context.getEnvironment()).webFlux);
    }
  }

  static final class IsOn extends OnWebFlux {
    @Override
    public boolean test(WebFlux properties) {
      return properties.isOn();
    }
  }

  static final class HasAddress extends OnWebFlux {
    @Override
    public boolean test(WebFlux properties) {
      return !properties.address().isEmpty();
    }
  }

  static final class HasPeers extends OnWebFlux {
    @Override
    public boolean test(WebFlux properties) {
      return !properties.peers().isEmpty();
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = ClientBeans.SERVER_FACTORY)
  @Conditional(HasAddress.class)
  static final class Serving {
    @Bean
    RdmaWebServer rrdmaWebServer(
        RdmaProperties properties, RdmaLoopResources loops, ApplicationContext context) {
      return new RdmaWebServer(properties.webFlux.address(), loops, context);
    }

    /** The loops are made before the clients, and so end after those have drained. */
    @Bean
    @Order(0)
    RdmaClientCustomizer rrdmaClientsOnEventLoops(RdmaLoopResources loops) {
      return (_, builder) -> builder.onLoopsOf(loops.transports());
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = {ClientBeans.CONNECTOR_BUILDER, ClientBeans.HTTP_CLIENT})
  @Conditional(HasPeers.class)
  static final class Calling {
    @Bean
    HttpPeers rrdmaHttpPeers(RdmaProperties properties, RdmaLoopResources loops) {
      return new HttpPeers(properties.webFlux.peers(), loops);
    }

    /** It comes after every customizer, since those expect the builder's own class. */
    @Bean
    static BeanPostProcessor rrdmaConnectorBuilders(ObjectProvider<HttpPeers> peers) {
      return new BeanPostProcessor() {
        @Override
        public Object postProcessAfterInitialization(Object bean, String name) {
          if (bean instanceof ClientHttpConnector connector) {
            HttpPeers.requireRouting(connector, name);
          }
          return bean instanceof ClientHttpConnectorBuilder<?> builder
              ? peers.getObject().addTo(builder)
              : bean;
        }
      };
    }
  }

  RdmaWebFluxAutoConfiguration() {}

  @Bean
  @Fallback
  RdmaLoopResources rrdmaEventLoops(RdmaProperties properties) {
    WebFlux wanted = properties.webFlux;
    try {
      return RdmaLoopResources.create(
          wanted.loops(), builder -> builder.properties(wanted.transport()));
    } catch (IllegalStateException e) { // Netty's wrapper around what a transport refuses.
      throw e.getCause() instanceof RuntimeException refusal
          ? Misconfiguration.of("rrdma.transport", refusal)
          : e;
    }
  }
}

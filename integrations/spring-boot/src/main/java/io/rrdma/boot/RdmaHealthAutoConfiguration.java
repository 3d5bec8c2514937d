package io.rrdma.boot;

import io.rrdma.reactor.CallCounter;
import io.rrdma.reactor.RdmaClient;
import io.rrdma.reactor.RdmaServer;
import java.time.Duration;
import java.util.stream.Collectors;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator;
import org.springframework.boot.health.contributor.CompositeReactiveHealthContributor;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.health.contributor.ReactiveHealthContributor;
import org.springframework.boot.health.contributor.ReactiveHealthIndicator;
import org.springframework.context.annotation.Bean;
import reactor.core.publisher.Mono;

/**
 * The health of the server, {@code rrdmaServer}, and of each client, under {@code rrdmaClients}.
 */
@AutoConfiguration(after = RdmaAutoConfiguration.class)
@ConditionalOnClass({HealthIndicator.class, ConditionalOnEnabledHealthIndicator.class})
@ConditionalOnEnabledHealthIndicator("rrdma")
public final class RdmaHealthAutoConfiguration {
  /** Under the second that Kubernetes gives a probe. */
  private static final Duration CONNECT_WAIT = Duration.ofMillis(800);

  RdmaHealthAutoConfiguration() {}

  @Bean
  @ConditionalOnBean(RdmaServerLifecycle.class)
  HealthIndicator rrdmaServerHealthIndicator(RdmaServerLifecycle lifecycle) {
    return () -> {
      RuntimeException failure = lifecycle.failure();
      if (failure != null) {
        return Health.down(failure).build();
      }
      if (!lifecycle.isRunning()) {
        return Health.outOfService().build();
      }
      RdmaServer server = lifecycle.server();
      return Health.up()
          .withDetail("address", server.address().toString())
          .withDetail("peers", server.count(CallCounter.PEERS))
          .build();
    };
  }

  @Bean
  @ConditionalOnBean(RdmaClient.class)
  ReactiveHealthContributor rrdmaClientsHealthContributor(RdmaClients clients) {
    return CompositeReactiveHealthContributor.fromMap(
        clients.names().stream()
            .collect(Collectors.toMap(name -> name, name -> healthOf(clients.get(name)))));
  }

  /** It connects, since a client that has made no call does not know whether it could. */
  private static ReactiveHealthIndicator healthOf(RdmaClient client) {
    Health waiting = Health.down().withDetail("error", "There is no connection yet").build();
    return () ->
        client
            .connect()
            .map(
                peer ->
                    Health.up()
                        .withDetail("address", peer.remoteAddress().toString())
                        .withDetail("tls", peer.usesTls())
                        .build())
            .timeout(CONNECT_WAIT, Mono.just(waiting))
            .onErrorResume(error -> Mono.just(Health.down(error).build()));
  }
}

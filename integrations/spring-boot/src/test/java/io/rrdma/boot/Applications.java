package io.rrdma.boot;

import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.reactor.Codec;
import io.rrdma.reactor.Route;
import java.util.ArrayList;
import java.util.List;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.NestedExceptionUtils;

/** The applications of one test. */
final class Applications implements AutoCloseable {
  static final Route<String, String> GREET = Route.of("greet", Codec.utf8(), Codec.utf8());

  @EnableAutoConfiguration
  static class Empty {}

  private final List<ConfigurableApplicationContext> started = new ArrayList<>();

  ConfigurableApplicationContext start(Class<?> beans, String... properties) {
    started.add(
        new SpringApplicationBuilder(Empty.class, beans)
            .properties("spring.main.banner-mode=off", "logging.level.root=off")
            .properties("spring.main.web-application-type=none")
            .properties("management.metrics.use-global-registry=false")
            .properties(properties)
            .registerShutdownHook(false)
            .run());
    return started.getLast();
  }

  /** Checks what Spring Boot would print for an application that cannot start. */
  void assertRefused(String text, String... properties) {
    Exception failure = assertThrows(Exception.class, () -> start(Empty.class, properties));
    var analysis = new Misconfiguration.Analyzer().analyze(failure);
    assertTrue(
        analysis != null && analysis.getDescription().contains(text),
        () -> NestedExceptionUtils.getMostSpecificCause(failure).toString());
  }

  @Override
  public void close() {
    started.reversed().forEach(ConfigurableApplicationContext::close);
  }
}

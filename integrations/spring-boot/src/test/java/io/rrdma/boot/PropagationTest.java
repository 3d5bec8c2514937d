package io.rrdma.boot;

import static io.rrdma.boot.Applications.GREET;
import static io.rrdma.testing.Await.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.rrdma.reactor.Codec;
import io.rrdma.reactor.RdmaClient;
import io.rrdma.reactor.Route;
import io.rrdma.reactor.Routes;
import io.rrdma.testing.TestEngine;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Bean;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;

/** What {@code spring.reactor.context-propagation=auto} adds, and that it takes nothing away. */
class PropagationTest {
  private static final Route<String, String> LATER = Route.of("later", Codec.utf8(), Codec.utf8());
  private static final Route<String, String> EACH = Route.of("each", Codec.utf8(), Codec.utf8());
  private static final Route<String, String> MANY = Route.of("many", Codec.utf8(), Codec.utf8());
  private static final Route<String, String> BLOCK = Route.of("block", Codec.utf8(), Codec.utf8());

  static class Handlers {
    @Bean
    Routes routes(RdmaClient self, ObservationRegistry registry) {
      return new Routes()
          .onRequest(GREET, _ -> Mono.fromSupplier(() -> current(registry)))
          .onRequest(BLOCK, Routes.blocking(_ -> current(registry)))
          .onRequest(LATER, _ -> self.request(GREET, "").map(_ -> current(registry)))
          .onStream(MANY, _ -> Flux.generate(sink -> sink.next(current(registry))))
          .onDuplex(EACH, requests -> requests.map(_ -> current(registry)));
    }
  }

  @Test
  void everyOperatorOfAHandlerHasItsObservation() {
    String address = TestEngine.parse("shm").newAddress();
    Hooks.enableAutomaticContextPropagation();
    try (Applications applications = new Applications()) {
      String[] ends = {"rrdma.server.address=" + address, "rrdma.clients.self.address=" + address};
      RdmaClient client = applications.start(Handlers.class, ends).getBean(RdmaClient.class);
      Flux<String> seen =
          Flux.concat(
              client.request(GREET, ""),
              client.request(BLOCK, ""),
              client.request(LATER, ""),
              client.stream(MANY, "").take(2),
              client.duplex(EACH, Flux.just("", "")));
      assertEquals(
          List.of("greet", "block", "later", "many", "many", "each", "each"),
          seen.collectList().block(PATIENCE));
    } finally {
      Hooks.disableAutomaticContextPropagation();
    }
  }

  private static String current(ObservationRegistry registry) {
    Observation observation = registry.getCurrentObservation();
    return String.valueOf(
        observation == null ? null : observation.getContext().getContextualName());
  }
}

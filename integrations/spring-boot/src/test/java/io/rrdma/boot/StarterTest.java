package io.rrdma.boot;

import static io.rrdma.boot.Applications.GREET;
import static io.rrdma.testing.Await.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.micrometer.core.instrument.MeterRegistry;
import io.rrdma.reactor.CallCounter;
import io.rrdma.reactor.CallException;
import io.rrdma.reactor.ClientInterceptor;
import io.rrdma.reactor.Codec;
import io.rrdma.reactor.RdmaClient;
import io.rrdma.reactor.RdmaServer;
import io.rrdma.reactor.Route;
import io.rrdma.reactor.Routes;
import io.rrdma.reactor.ServerInterceptor;
import io.rrdma.testing.Await;
import io.rrdma.testing.TestEngine;
import io.rrdma.verbs.RdmaException.Reason;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.health.contributor.CompositeReactiveHealthContributor;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.health.contributor.ReactiveHealthIndicator;
import org.springframework.boot.health.contributor.Status;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.core.annotation.Order;
import reactor.core.publisher.Mono;

/** What an application gets from its properties and beans. */
class StarterTest {
  private static final Route<String, String> RELAY = Route.of("relay", Codec.utf8(), Codec.utf8());
  private static final Route<String, String> SLOW = Route.of("slow", Codec.utf8(), Codec.utf8());

  static class Shop {
    final CompletableFuture<String> slowReply = new CompletableFuture<>();

    @Bean
    Routes greetings() {
      return new Routes()
          .onRequest(GREET, name -> Mono.just("hello " + name))
          .onRequest(SLOW, _ -> Mono.fromFuture(slowReply));
    }

    @Bean
    Routes orders(@Qualifier("orders") RdmaClient orders) {
      return new Routes().onRequest(RELAY, name -> orders.request(GREET, name));
    }
  }

  static class Interceptors extends Shop {
    @Bean
    @Order(2)
    ServerInterceptor inner() {
      return (call, next) -> next.map(reply -> reply + " " + call.metadata().get("user"));
    }

    @Bean
    @Order(1)
    ServerInterceptor outer() {
      return (_, next) -> next.map(reply -> reply + "!");
    }

    @Bean
    ClientInterceptor user() {
      return (_, options, next) -> next.apply(options.withMetadata("user", "Lovelace"));
    }

    @Bean
    RdmaServerCustomizer admission() {
      return builder -> builder.admit((_, credentials) -> credentials.equals("secret"));
    }
  }

  @AutoClose private final Applications applications = new Applications();
  private final String address = TestEngine.parse("shm").newAddress();
  private final String server = "rrdma.server.address=" + address;
  private final String orders = "rrdma.clients.orders.address=" + address;
  private final String nobody = "rrdma.clients.nobody.address=" + address + "-vacant";

  @Test
  void routesAreServedAndClientsInjectedByNameWithMetersAndHealth() {
    var context = applications.start(Shop.class, server, orders, nobody);
    assertEquals("hello Ada", client(context, "orders").request(RELAY, "Ada").block(PATIENCE));

    MeterRegistry meters = context.getBean(MeterRegistry.class);
    var made = meters.get("rrdma.client.calls").tags("name", "orders", "outcome", "OK");
    assertEquals(1, made.tag("route", "greet").timer().count());
    assertEquals(1, meters.get("rrdma.server.calls").tag("route", "relay").timer().count());
    assertEquals(2, meters.get("rrdma.calls.made").tag("name", "orders").functionCounter().count());
    assertEquals(2, served(meters));

    assertEquals(Status.UP, serverHealth(context).health().getStatus());
    assertEquals(Status.UP, clientHealth(context, "orders"));
    assertEquals(Status.DOWN, clientHealth(context, "nobody"));

    context.stop();
    context.start();
    assertEquals("hello Bo", client(context, "orders").request(GREET, "Bo").block(PATIENCE));
    assertEquals(1, served(meters));
  }

  @Test
  void interceptorsAndCustomizersApplyInTheirOrderAlsoWithObservationsOff() {
    var context =
        applications.start(
            Interceptors.class,
            server,
            orders,
            "management.observations.enable.rrdma=false",
            "rrdma.clients.orders.credentials=secret",
            "rrdma.clients.stranger.address=" + address);
    assertEquals(
        "hello Ada Lovelace!", client(context, "orders").request(GREET, "Ada").block(PATIENCE));
    Mono<String> refused = client(context, "stranger").request(GREET, "");
    assertEquals(
        Reason.REJECTED, assertThrows(CallException.class, () -> refused.block(PATIENCE)).reason());
    assertNull(context.getBean(MeterRegistry.class).find("rrdma.client.calls").timer());
  }

  @Test
  void theServerKeepsTheJvmUpAndClosingFinishesTheOpenCalls() {
    var context = applications.start(Shop.class, server, orders);
    RdmaServer running = context.getBean(RdmaServerLifecycle.class).server();
    HealthIndicator health = serverHealth(context);
    Shop shop = context.getBean(Shop.class);
    RdmaClient client = client(context, "orders");
    CompletableFuture<String> reply = client.request(SLOW, "").toFuture();
    Await.until("the call is served", () -> running.count(CallCounter.CALLS_SERVED) == 1);
    assertTrue(keepsTheJvmUp());

    CompletableFuture<Void> closed = CompletableFuture.runAsync(context::close);
    Await.until("it drains", () -> health.health().getStatus().equals(Status.OUT_OF_SERVICE));
    assertFalse(closed.isDone());
    shop.slowReply.complete("finished");

    assertEquals("finished", reply.join());
    closed.join();
    client.onClose().block(PATIENCE);
    Await.until("the JVM may end", () -> !keepsTheJvmUp());
  }

  @Test
  void closingFinishesTheCallsOfClients() {
    var serving = applications.start(Shop.class, server, orders);
    var calling = applications.start(Applications.Empty.class, orders);
    assertFalse(calling.containsBean("rrdmaServer"));
    RdmaClient client = calling.getBean(RdmaClient.class);
    CompletableFuture<String> reply = client.request(SLOW, "").toFuture();
    client.request(GREET, "").block(PATIENCE);

    CompletableFuture<Void> closed = CompletableFuture.runAsync(calling::close);
    Mono<Boolean> refuses = client.request(GREET, "").map(_ -> false).onErrorReturn(true);
    Await.until("it takes no new call", () -> refuses.block(PATIENCE));
    serving.getBean(Shop.class).slowReply.complete("finished");
    assertEquals("finished", reply.join());
    closed.join();
  }

  @Test
  void anAddressOrABundleThatCannotWorkIsNamed() {
    applications.assertRefused(
        "Cannot start rrdma.clients.bad", orders, "rrdma.clients.bad.address=what://");
    applications.assertRefused("Cannot start rrdma.server", "rrdma.server.address=what://");
    applications.assertRefused(
        "rrdma.clients.orders.ssl.bundle is 'typo', but there is no such SSL bundle",
        orders,
        "rrdma.clients.orders.ssl.bundle=typo");
  }

  private static RdmaClient client(ApplicationContext context, String name) {
    return context.getBean(RdmaClients.class).get(name);
  }

  private static double served(MeterRegistry meters) {
    return meters.get("rrdma.calls.served").tag("end", "server").functionCounter().count();
  }

  private static HealthIndicator serverHealth(ApplicationContext context) {
    return context.getBean("rrdmaServerHealthIndicator", HealthIndicator.class);
  }

  private static Status clientHealth(ApplicationContext context, String name) {
    var all = context.getBean(CompositeReactiveHealthContributor.class);
    return ((ReactiveHealthIndicator) all.getContributor(name)).health().block().getStatus();
  }

  private static boolean keepsTheJvmUp() {
    return Thread.getAllStackTraces().keySet().stream()
        .anyMatch(thread -> thread.getName().equals("rrdma-server") && !thread.isDaemon());
  }
}

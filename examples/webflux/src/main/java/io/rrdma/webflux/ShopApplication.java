package io.rrdma.webflux;

import io.rrdma.boot.RdmaWebServer;
import io.rrdma.netty.reactor.RdmaLoopResources;
import io.rrdma.reactor.Codec;
import io.rrdma.reactor.Route;
import io.rrdma.reactor.Routes;
import java.time.Duration;
import java.util.regex.Pattern;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Mono;

/** A shop, its price service and a customer in one process: [ADDRESS]. */
@SpringBootApplication
public class ShopApplication {
  static final Route<String, String> PRICE = Route.of("price", Codec.utf8(), Codec.utf8());

  @Bean
  Routes prices() {
    return new Routes().onRequest(PRICE, item -> Mono.just(item.length() + ".99"));
  }

  public static void main(String[] arguments) {
    if (arguments.length > 0) {
      System.setProperty("shop.address", arguments[0]);
    }
    try (var context = SpringApplication.run(ShopApplication.class)) {
      String address = context.getBean(RdmaWebServer.class).address();
      String url = "http://" + address.replaceFirst(".*://", "") + "/items/tea";
      WebClient web = context.getBean(WebClient.Builder.class).build();
      Mono<String> page = web.get().uri(url).retrieve().bodyToMono(String.class);
      System.out.println("GET " + url);
      System.out.println(page.block(Duration.ofSeconds(30)));

      // A transport's dump has a line for each connection.
      context.getBean(RdmaLoopResources.class).transports().stream()
          .flatMap(transport -> Pattern.compile("to (\\w+)://").matcher(transport.dump()).results())
          .forEach(found -> System.out.println("HTTP used " + found.group(1)));
    }
  }
}

package io.rrdma.webflux;

import io.rrdma.reactor.RdmaClient;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

/** An ordinary controller, which asks another service for each page. */
@RestController
class ShopController {
  private final RdmaClient prices;

  ShopController(RdmaClient prices) {
    this.prices = prices;
  }

  @GetMapping("/items/{name}")
  Mono<String> item(@PathVariable("name") String name) {
    String asker = Thread.currentThread().getName();
    return prices
        .request(ShopApplication.PRICE, name)
        .map(
            price ->
                "%s costs %s: asked on %s, answered on %s"
                    .formatted(name, price, asker, Thread.currentThread().getName()));
  }
}

package io.rrdma.spring;

import io.rrdma.reactor.rsocket.RSocketListener;
import io.rrdma.reactor.rsocket.RdmaClientTransport;
import io.rrdma.reactor.rsocket.RdmaServerTransport;
import io.rsocket.core.RSocketServer;
import java.util.Map;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.Environment;
import org.springframework.core.env.MapPropertySource;
import org.springframework.messaging.rsocket.RSocketRequester;
import org.springframework.messaging.rsocket.annotation.support.RSocketMessageHandler;

/** Serves the controller, and makes a requester that calls it. */
@Configuration(proxyBeanMethods = false)
@Import(NotesController.class)
class NotesApplication {
  private static final String ADDRESS = "notes.address";

  static ConfigurableApplicationContext start(String address) {
    var context = new AnnotationConfigApplicationContext();
    context
        .getEnvironment()
        .getPropertySources()
        .addFirst(new MapPropertySource("arguments", Map.of(ADDRESS, address)));
    context.register(NotesApplication.class);
    context.refresh();
    return context;
  }

  @Bean
  RSocketMessageHandler handler() {
    return new RSocketMessageHandler();
  }

  @Bean(destroyMethod = "dispose")
  RSocketListener server(RSocketMessageHandler handler, Environment environment) {
    String address = environment.getRequiredProperty(ADDRESS);
    return RSocketServer.create(handler.responder()).bindNow(RdmaServerTransport.create(address));
  }

  @Bean(destroyMethod = "dispose")
  RSocketRequester requester(RSocketListener server) {
    String address = server.address().toString();
    return RSocketRequester.builder().transport(RdmaClientTransport.create(address));
  }
}

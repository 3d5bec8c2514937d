package io.rrdma.boot;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.reactor.RdmaClient;
import io.rrdma.reactor.RdmaServer;
import io.rrdma.transport.Transport;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.core.env.AbstractEnvironment;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.core.io.ClassPathResource;

/** Spring's names, units and variables reach the library's settings. */
class PropertiesTest {
  @ParameterizedTest
  @CsvSource({
    "rrdma.server.max-open-calls=7, rrdma.server.maxOpenCalls, 7",
    "rrdma.server.maxOpenCalls=7, rrdma.server.maxOpenCalls, 7",
    "rrdma.server.max_open_calls=7, rrdma.server.maxOpenCalls, 7",
    "RRDMA_SERVER_MAXOPENCALLS=7, rrdma.server.maxOpenCalls, 7",
    "RRDMA_SERVER_MAX_OPEN_CALLS=7, rrdma.server.maxOpenCalls, 7",
    "rrdma.server.max-open-calls=${unset:7}, rrdma.server.maxOpenCalls, 7",
    "rrdma.server.drain-timeout=1500, rrdma.server.drainTimeout, PT1.5S",
    "rrdma.server.drain-timeout=1d, rrdma.server.drainTimeout, PT24H",
    "rrdma.server.drain-timeout=5min, rrdma.server.drainTimeout, 5min",
    "rrdma.transport.max-message-bytes=4MB, rrdma.transport.maxMessageBytes, 4MB",
    "RRDMA_TRANSPORT_SPIN=1, rrdma.transport.spin, true"
  })
  void eachSpellingReachesItsSetting(String given, String key, String value) {
    assertEquals(Map.of(key, value), read(given).server.settings());
  }

  @Test
  void aClientsOwnKeysOverrideThoseOfAllAndAVariableOverridesAFile() {
    var clients =
        read(
                "rrdma.client.call-timeout=1s",
                "rrdma.client.ssl.bundle=usual",
                "rrdma.clients.order-service.address[0]=a:1",
                "rrdma.clients.order-service.address[1]=b:1",
                "rrdma.clients.order-service.call-timeout=2s",
                "rrdma.clients.order-service.credentials=file",
                "RRDMA_CLIENTS_ORDER_SERVICE_CALL_TIMEOUT=3s",
                "RRDMA_CLIENTS_ORDERSERVICE_CREDENTIALS=variable",
                "rrdma.clients.priceList.address=p:1",
                "RRDMA_CLIENTS_STOCK_ADDRESS=c:1, d:1",
                "RRDMA_CLIENTS_STOCK_SSL_BUNDLE=own")
            .clients;
    assertEquals(Set.of("order-service", "priceList", "stock"), clients.keySet());
    var orders = clients.get("order-service");
    assertEquals(List.of("a:1,b:1", "usual"), List.of(orders.address(), orders.bundle()));
    assertEquals(
        Map.of("rrdma.client.callTimeout", "PT3S", "rrdma.client.credentials", "variable"),
        orders.settings());
    var stock = clients.get("stock");
    assertEquals(List.of("c:1,d:1", "own"), List.of(stock.address(), stock.bundle()));
    assertEquals(Map.of("rrdma.client.callTimeout", "PT1S"), stock.settings());
  }

  @ParameterizedTest
  @CsvSource({
    "rrdma.server.max-conections=1, no property rrdma.server.max-conections, max-connections",
    "rrdma.server.ssl.bundel=a, no property rrdma.server.ssl.bundel, ssl.bundle",
    "RRDMA_SERVER_SSL_BUNDEL=a, RRDMA_SERVER_SSL_BUNDEL, ssl.bundle",
    "rrdma.sever.address=a:1, no property rrdma.sever.address, rrdma.server.",
    "rrdma.webflux.adress=a:1, no property rrdma.webflux.adress, peers",
    "RRDMA_WEBFLUX_PEER=a:1, RRDMA_WEBFLUX_PEER, peers",
    "rrdma.webflux.loops=0, rrdma.webflux.loops is '0', from 1 to",
    "rrdma.server.port=1, no property rrdma.server.port, address",
    "rrdma.clients.orders=a:1, no property rrdma.clients.orders, rrdma.clients.NAME.",
    "rrdma.clients.orders.adress=a:1, no property rrdma.clients.orders.adress, address",
    "rrdma.clients.orders.call-timeout=1s, rrdma.clients.orders.address is not set, host:port",
    "rrdma.clients.orders.call-timeout=soon, rrdma.clients.orders.call-timeout is 'soon', a time",
    "rrdma.server.max-connections=0, rrdma.server.max-connections is '0', from 1 to"
  })
  void aMistakeIsNamed(String given, String problem, String remedy) {
    String message = assertThrows(Misconfiguration.class, () -> read(given)).getMessage();
    assertTrue(message.contains(problem) && message.contains(remedy), message);
  }

  @Test
  void aVariableThatMixesTheTwoSpellingsMakesNoSecondClient() {
    String address = "rrdma.clients.order-service.address=a:1";
    String mixed = "RRDMA_CLIENTS_ORDERSERVICE_TLS_CA=ca.crt";
    String message = assertThrows(Misconfiguration.class, () -> read(address, mixed)).getMessage();
    assertTrue(message.contains("RRDMA_CLIENTS_ORDERSERVICE_TLS_CA"), message);
  }

  @Test
  void theVariablesThatKubernetesMakesForAServiceAreNoMistake() {
    RdmaProperties properties =
        read(
            "RRDMA_SERVICE_HOST=x",
            "RRDMA_SERVER_SERVICE_HOST=x",
            "RRDMA_SERVER_SERVICE_PORT_CALLS=1",
            "RRDMA_SERVER_PORT=x",
            "RRDMA_SERVER_PORT_7471_TCP_ADDR=x");
    assertEquals(Map.of(), properties.server.settings());
  }

  @Test
  void anIdeIsToldOfEverySetting() throws IOException {
    String metadata =
        new ClassPathResource("META-INF/spring-configuration-metadata.json")
            .getContentAsString(StandardCharsets.UTF_8);
    int settings =
        RdmaServer.settings().size() + RdmaClient.settings().size() + Transport.settings().size();
    assertEquals(settings + 7, metadata.split("\"name\":\"rrdma\\.", -1).length - 1);
    String one =
        """
        {"description":"How long a drain waits for open calls. Default: 30 s.",\
        "name":"rrdma.server.drain-timeout","type":"java.time.Duration"}""";
    assertTrue(metadata.contains(one), metadata);
  }

  /** A key in capitals is an environment variable. */
  private static RdmaProperties read(String... entries) {
    Map<String, Object> variables = new LinkedHashMap<>();
    Map<String, Object> file = new LinkedHashMap<>();
    for (String entry : entries) {
      String[] parts = entry.split("=", 2);
      (entry.startsWith("RRDMA") ? variables : file).put(parts[0], parts[1]);
    }
    ConfigurableEnvironment environment = new AbstractEnvironment() {};
    var sources = environment.getPropertySources();
    sources.addLast(new SystemEnvironmentPropertySource("systemEnvironment", variables));
    sources.addLast(new MapPropertySource("file", file));
    ConfigurationPropertySources.attach(environment);
    return new RdmaProperties(environment);
  }
}

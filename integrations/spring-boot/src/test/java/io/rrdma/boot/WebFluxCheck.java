package io.rrdma.boot;

import static io.rrdma.boot.Applications.GREET;
import static io.rrdma.testing.Await.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.netty.RdmaSocketChannel;
import io.rrdma.netty.reactor.RdmaLoopResources;
import io.rrdma.reactor.RdmaClient;
import io.rrdma.reactor.RdmaServer;
import io.rrdma.reactor.Routes;
import io.rrdma.testing.Await;
import io.rrdma.testing.Program;
import io.rrdma.testing.TestAuthority;
import io.rrdma.testing.TestEngine;
import java.io.File;
import java.net.URI;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.http.client.reactive.ClientHttpConnector;
import org.springframework.http.client.reactive.ReactorClientHttpConnector;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.reactive.function.server.RouterFunction;
import org.springframework.web.reactive.function.server.RouterFunctions;
import org.springframework.web.reactive.function.server.ServerRequest;
import org.springframework.web.reactive.function.server.ServerResponse;
import reactor.core.publisher.Mono;
import reactor.netty.http.server.HttpServerRequest;

/** A WebFlux application and its {@code WebClient}, moved by properties alone. */
class WebFluxCheck {
  static class Web {
    @Bean
    RouterFunction<ServerResponse> pages(RdmaClients clients) {
      return RouterFunctions.route()
          .GET("/engine", request -> ServerResponse.ok().bodyValue(engineOf(request)))
          .GET("/to", request -> redirect(request.queryParam("url").orElseThrow()))
          .GET("/relay", _ -> relay(clients.get("orders")))
          .build();
    }

    private static Mono<ServerResponse> redirect(String url) {
      return ServerResponse.temporaryRedirect(URI.create(url)).build();
    }

    /** Says on which threads the handler ran and its call was answered. */
    private static Mono<ServerResponse> relay(RdmaClient orders) {
      String before = Thread.currentThread().getName();
      return orders
          .request(GREET, "")
          .map(word -> word + " " + before + " " + Thread.currentThread().getName())
          .flatMap(ServerResponse.ok()::bodyValue);
    }

    private static String engineOf(ServerRequest request) {
      HttpServerRequest own =
          ServerHttpRequestDecorator.getNativeRequest(request.exchange().getRequest());
      AtomicReference<String> engine = new AtomicReference<>();
      own.withConnection(
          on -> engine.set(on.channel() instanceof RdmaSocketChannel c ? c.engine() : "tcp"));
      return engine.get();
    }
  }

  /** For a JVM without Netty. */
  static class Plain {
    public static void main(String[] arguments) {
      try (var context = SpringApplication.run(Applications.Empty.class, arguments)) {
        context.getBean(RdmaClient.class).connect().block();
        System.out.println("It is connected");
      }
    }
  }

  @AutoClose private final Applications applications = new Applications();
  private final String shm = TestEngine.parse("shm").newAddress();
  private final String onShm = "rrdma.webflux.address=" + shm;
  private final String shmUrl = shm.replace("shm", "http");

  @ParameterizedTest
  @CsvSource({
    "127.0.0.1:0, 127.0.0.1:PORT, shm",
    "127.0.0.1:0, iwarp://*:PORT, iwarp",
    "iwarp://127.0.0.1:0, 'elsewhere:1, 127.0.0.1:PORT', iwarp"
  })
  void peersAreReachedOnTheirEngineAndAllElseByTcp(String address, String peers, String engine) {
    var serving = serve("rrdma.webflux.address=" + address);
    String port = serving.getBean(RdmaWebServer.class).address().replaceAll(".*:", "");
    WebClient web = webClient(call("rrdma.webflux.peers=" + peers.replace("PORT", port)));
    assertEquals(engine, get(web, "http://127.0.0.1:" + port + "/engine").block(PATIENCE));
    assertEquals("tcp", get(web, tcpUrl(serving) + "/engine").block(PATIENCE));
  }

  @Test
  void anShmNameIsAUrlsHostAndOnlyRedirectsToItAreFollowed() {
    var context = serve(onShm, "rrdma.webflux.peers[0]=" + shm);
    WebClient web = webClient(context);
    assertEquals("shm", get(web, shmUrl + "/to?url=/engine").block(PATIENCE));
    assertEquals("shm", get(web, shmUrl + "/to?url=" + shmUrl + "/engine").block(PATIENCE));
    var away = web.get().uri(shmUrl + "/to?url=" + tcpUrl(context) + "/engine").retrieve();
    assertEquals(307, away.toBodilessEntity().block(PATIENCE).getStatusCode().value());
    var back = web.get().uri(tcpUrl(context) + "/to?url=" + shmUrl + "/engine").retrieve();
    assertEquals(307, back.toBodilessEntity().block(PATIENCE).getStatusCode().value());
    String own = tcpUrl(context);
    assertEquals("tcp", get(web, own + "/to?url=" + own + "/engine").block(PATIENCE));

    context.stop();
    context.start();
    assertEquals("shm", get(web, shmUrl + "/engine").block(PATIENCE));
  }

  @Test
  void theServersTlsAndTheClientsBundleApply(@TempDir Path directory) {
    TestAuthority authority = new TestAuthority(directory, "authority");
    var own = authority.issue("server", "DNS:" + URI.create(shmUrl).getHost());
    var context =
        serve(
            onShm,
            "rrdma.webflux.peers=" + shm,
            "spring.ssl.bundle.pem.fleet.keystore.certificate=file:" + own.cert(),
            "spring.ssl.bundle.pem.fleet.keystore.private-key=file:" + own.key(),
            "spring.ssl.bundle.pem.fleet.truststore.certificate=file:" + authority.cert(),
            "server.ssl.bundle=fleet",
            "server.ssl.client-auth=need",
            "spring.http.clients.ssl.bundle=fleet");
    String url = shm.replace("shm", "https") + "/engine";
    assertEquals("shm", get(webClient(context), url).block(PATIENCE));
  }

  @Test
  void aNamedClientStaysOnEachLoopAndAShutdownFinishesItsCalls() {
    var word = new AtomicReference<>(Mono.just("now"));
    Routes routes = new Routes().onRequest(GREET, _ -> word.get());
    try (var orders = RdmaServer.builder().routes(routes).bind(shm + "-orders").block(PATIENCE)) {
      var serving =
          serve(onShm, "rrdma.webflux.loops=3", "rrdma.clients.orders.address=" + orders.address());
      WebClient web =
          webClient(call("rrdma.webflux.peers=" + shm))
              .mutate()
              .defaultHeader("Connection", "close")
              .build();
      Set<String> threads = new HashSet<>();
      for (int i = 0; i < 12; i++) {
        String[] said = get(web, shmUrl + "/relay").block(PATIENCE).split(" ", -1);
        assertEquals(said[1], said[2]);
        threads.add(said[1]);
      }
      assertEquals(3, threads.size(), threads::toString);

      var asked = new CompletableFuture<Void>();
      var answer = new CompletableFuture<String>();
      word.set(Mono.fromFuture(answer).doOnSubscribe(_ -> asked.complete(null)));
      var page = get(web, shmUrl + "/relay").toFuture();
      asked.join();
      RdmaWebServer server = serving.getBean(RdmaWebServer.class);
      RdmaLoopResources loops = serving.getBean(RdmaLoopResources.class);
      var closed = CompletableFuture.runAsync(serving::close);
      Await.until("it drains", () -> !server.isRunning());
      assertFalse(closed.isDone());
      answer.complete("later");
      assertTrue(page.join().startsWith("later "));
      closed.join();
      assertTrue(loops.isDisposed());
    }
  }

  @Test
  void theLoopsEndOnlyOnceTheClientsHaveDrained() {
    var answer = new CompletableFuture<String>();
    Routes routes = new Routes().onRequest(GREET, _ -> Mono.fromFuture(answer, true));
    try (var orders = RdmaServer.builder().routes(routes).bind(shm + "-orders").block(PATIENCE)) {
      var context = serve(onShm, "rrdma.clients.orders.address=" + orders.address());
      RdmaClient client = context.getBean(RdmaClient.class);
      var reply = client.request(GREET, "").toFuture();
      var closed = CompletableFuture.runAsync(context::close);
      Mono<Boolean> refuses = client.connect().map(_ -> false).onErrorReturn(true);
      Await.until("it takes no new call", () -> refuses.block(PATIENCE));
      answer.complete("finished");
      assertEquals("finished", reply.join());
      closed.join();
    }
  }

  static class OwnConnector {
    @Bean
    ClientHttpConnector byTcp() {
      return new ReactorClientHttpConnector();
    }
  }

  @Test
  void aConnectorThatWouldReachPeersByTcpStopsTheStart() {
    Throwable refusal =
        assertThrows(
            RuntimeException.class,
            () -> applications.start(OwnConnector.class, "rrdma.webflux.peers=" + shm));
    String cause = NestedExceptionUtils.getMostSpecificCause(refusal).getMessage();
    assertTrue(cause.contains("'byTcp' knows only TCP"), cause);
  }

  @Test
  void anAddressThatCannotWorkIsNamed() {
    serve(onShm);
    applications.assertRefused("Cannot listen on " + shm, reactive(onShm));
    applications.assertRefused("rrdma.webflux.address", reactive("rrdma.webflux.address=x"));
    applications.assertRefused("rrdma.webflux.peers", "rrdma.webflux.peers=http://orders:80");
    applications.assertRefused("rrdma.webflux.peers has a:0", "rrdma.webflux.peers=a:0");
    applications.assertRefused("set shmDirectory too", onShm, "rrdma.transport.shm-group=staff");
  }

  @Test
  void withoutNettyTheStarterWorksAndThePropertySaysWhatIsMissing() {
    try (Program program =
        withoutNetty("--rrdma.server.address=" + shm, "--rrdma.clients.a.address=" + shm)) {
      assertTrue(program.awaitSuccess().contains("It is connected"));
    }
    try (Program program = withoutNetty("--" + onShm)) {
      assertEquals(1, program.awaitExit());
      assertTrue(program.output().contains("Depend on spring-boot-starter-webflux"));
    }
  }

  private ConfigurableApplicationContext serve(String... properties) {
    return applications.start(Web.class, reactive(properties));
  }

  private ApplicationContext call(String... properties) {
    return applications.start(Applications.Empty.class, properties);
  }

  private static String[] reactive(String... properties) {
    var web =
        Stream.of(
            "spring.main.web-application-type=reactive",
            "spring.reactor.netty.shutdown-quiet-period=0",
            "server.address=127.0.0.1",
            "server.port=0");
    return Stream.concat(web, Stream.of(properties)).toArray(String[]::new);
  }

  private static String tcpUrl(ApplicationContext context) {
    return "http://127.0.0.1:" + context.getEnvironment().getProperty("local.server.port");
  }

  private static WebClient webClient(ApplicationContext context) {
    return context.getBean(WebClient.Builder.class).build();
  }

  private static Mono<String> get(WebClient web, String url) {
    return web.get().uri(url).retrieve().bodyToMono(String.class);
  }

  private static Program withoutNetty(String... arguments) {
    String classes =
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
            .filter(entry -> !entry.matches(".*/(netty-|[^/]*reactor-netty|[^/]*web)[^/]*\\.jar"))
            .filter(entry -> !entry.matches(".*/spring-boot-(netty|http)[^/]*\\.jar"))
            .collect(Collectors.joining(File.pathSeparator));
    List<String> java =
        List.of(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED",
            "--enable-native-access=ALL-UNNAMED",
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseSerialGC",
            "-cp",
            classes,
            Plain.class.getName());
    return new Program(Stream.concat(java.stream(), Stream.of(arguments)).toArray(String[]::new));
  }
}

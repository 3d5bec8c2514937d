package io.rrdma.netty.reactor;

import static io.rrdma.testing.Await.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.netty.channel.Channel;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.resolver.ResolvedAddressTypes;
import io.netty.resolver.dns.DnsAddressResolverGroup;
import io.netty.resolver.dns.SingletonDnsServerAddressStreamProvider;
import io.rrdma.netty.RdmaAddress;
import io.rrdma.netty.RdmaSocketChannel;
import io.rrdma.testing.Await;
import io.rrdma.testing.TestAuthority;
import io.rrdma.testing.TestEngine;
import io.rrdma.transport.Counter;
import java.io.IOException;
import java.net.ConnectException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import javax.net.ssl.SSLHandshakeException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.netty.ChannelBindException;
import reactor.netty.Connection;
import reactor.netty.DisposableServer;
import reactor.netty.http.Http11SslContextSpec;
import reactor.netty.http.Http2SslContextSpec;
import reactor.netty.http.HttpProtocol;
import reactor.netty.http.client.HttpClient;
import reactor.netty.http.server.HttpServer;
import reactor.netty.resources.ConnectionProvider;
import reactor.netty.tcp.SslProvider.GenericSslContextSpec;
import reactor.netty.tcp.TcpClient;
import reactor.netty.tcp.TcpServer;

/** Reactor Netty's servers and clients, with nothing changed but {@code runOn}. */
@ParameterizedClass(name = "{0}")
@ValueSource(strings = {"shm", "iwarp"})
class ReactorNettyCheck {
  private final String engine;
  private final RdmaLoopResources loops;
  private final ConnectionProvider pool =
      ConnectionProvider.builder("test").maxConnections(4).pendingAcquireMaxCount(-1).build();
  private final Set<Channel> connected = ConcurrentHashMap.newKeySet();

  /** On one host a bare address gets shm. */
  ReactorNettyCheck(String engine) {
    this.engine = engine;
    RdmaLoopResources bare = RdmaLoopResources.create(2, _ -> {});
    loops = engine.equals("shm") ? bare : bare.withEngine(engine);
  }

  @AfterEach
  void everyConnectionHadTheEngine() {
    try (loops) {
      assertEquals(
          Set.of(engine),
          connected.stream()
              .map(channel -> ((RdmaSocketChannel) channel).engine())
              .collect(Collectors.toSet()));
      pool.disposeLater().block(PATIENCE);
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"HTTP11", "H2C"})
  void aCrowdOfRequestsSharesThePoolsConnections(HttpProtocol protocol) {
    DisposableServer server = echo(http().protocol(protocol));
    HttpClient client = clientOf(server).protocol(protocol);
    List<String> words = Flux.range(0, 200).map(i -> "word " + i).collectList().block();
    var echoes = Flux.fromIterable(words).flatMapSequential(word -> post(client, word), 32);
    assertEquals(words, echoes.collectList().block(PATIENCE));
    assertTrue(connected.size() <= 4, connected::toString);
    String large = "0123456789".repeat(500_000);
    assertTrue(large.equals(post(client, large).block(PATIENCE)));
  }

  @ParameterizedTest
  @EnumSource(names = {"HTTP11", "H2"})
  void tlsChecksTheServersName(HttpProtocol protocol, @TempDir Path directory) {
    TestAuthority authority = new TestAuthority(directory, "authority");
    var own = authority.issue("server", "DNS:localhost");
    boolean h2 = protocol == HttpProtocol.H2;
    GenericSslContextSpec<SslContextBuilder> serving =
        h2
            ? Http2SslContextSpec.forServer(own.cert().toFile(), own.key().toFile())
            : Http11SslContextSpec.forServer(own.cert().toFile(), own.key().toFile());
    GenericSslContextSpec<SslContextBuilder> calling =
        h2 ? Http2SslContextSpec.forClient() : Http11SslContextSpec.forClient();
    calling.configure(builder -> builder.trustManager(authority.cert().toFile()));
    DisposableServer server = echo(http().protocol(protocol).secure(to -> to.sslContext(serving)));
    HttpClient client = clientOf(server).protocol(protocol).secure(to -> to.sslContext(calling));

    assertEquals("hello", post(client.host("localhost"), "hello").block(PATIENCE));
    var refusal = assertThrows(RuntimeException.class, () -> post(client, "").block(PATIENCE));
    assertInstanceOf(SSLHandshakeException.class, refusal.getCause());
  }

  @Test
  void aWebSocketCarriesFramesBothWays() {
    DisposableServer server =
        http()
            .handle((_, out) -> out.sendWebsocket((from, to) -> to.send(from.receive().retain())))
            .bindNow();
    Flux<String> words = Flux.range(0, 500).map(String::valueOf);
    Flux<String> echoes =
        clientOf(server)
            .websocket()
            .handle(
                (in, out) ->
                    Flux.merge(
                            out.sendString(words).then().cast(String.class),
                            in.receive().asString())
                        .take(500));
    assertEquals(words.collectList().block(), echoes.collectList().block(PATIENCE));
  }

  @Test
  void aFileArrivesWhole(@TempDir Path directory) throws IOException {
    byte[] bytes = new byte[(3 << 20) + 17];
    new Random(1).nextBytes(bytes);
    Path file = Files.write(directory.resolve("file"), bytes);
    DisposableServer server = http().handle((_, out) -> out.sendFile(file)).bindNow();
    var body = clientOf(server).get().responseContent().aggregate().asByteArray();
    assertArrayEquals(bytes, body.block(PATIENCE));
  }

  @Test
  void tcpServersAndClientsEcho() {
    DisposableServer server =
        TcpServer.create()
            .runOn(loops)
            .host("127.0.0.1")
            .handle((in, out) -> out.send(in.receive().retain()))
            .bindNow();
    Connection connection =
        TcpClient.create(pool).runOn(loops).remoteAddress(server::address).connectNow();
    connected.add(connection.channel());
    var echo = connection.inbound().receive().asString().next().toFuture();
    connection.outbound().sendString(Mono.just("hello")).then().block(PATIENCE);
    assertEquals("hello", echo.join());
  }

  @Test
  void anAddressWithASchemeIsBoundAndReachedWhateverTheUrlSays() {
    String address = TestEngine.parse(engine).newAddress();
    DisposableServer server = echo(http().bindAddress(() -> RdmaAddress.of(address)));
    RdmaAddress bound = RdmaAddress.of(address.replaceFirst(":0$", ":" + server.port()));
    HttpClient client =
        client().resolver(RdmaLoopResources.resolverTo(bound)).baseUrl("http://orders.test");
    assertEquals("hello", post(client, "hello").block(PATIENCE));
    assertThrows(ChannelBindException.class, () -> echo(http().bindAddress(() -> bound)));
  }

  @Test
  void theDnsResolverAsksByRealUdpAndTcp() throws IOException {
    DisposableServer server = echo(http());
    try (TruncatingDns dns = new TruncatingDns()) {
      var only = new SingletonDnsServerAddressStreamProvider(dns.address());
      HttpClient client =
          client()
              .resolver(
                  spec ->
                      spec.searchDomains(List.of())
                          .disableOptionalRecord(true)
                          .queryTimeout(PATIENCE)
                          .resolvedAddressTypes(ResolvedAddressTypes.IPV4_ONLY)
                          .dnsAddressResolverGroupProvider(
                              builder ->
                                  new DnsAddressResolverGroup(builder.nameServerProvider(only))))
              .baseUrl("http://orders.test:" + server.port());
      assertEquals("hello", post(client, "hello").block(PATIENCE));
      dns.answered.join();
    }
  }

  @Test
  void aHandlersOwnRequestStaysOnItsThreadWhichIsNonBlocking() {
    HttpClient inner = clientOf(echo(http())).keepAlive(false);
    DisposableServer outer =
        http()
            .handle(
                (_, out) -> {
                  Thread own = Thread.currentThread();
                  return out.sendString(
                      post(inner, "x")
                          .map(_ -> own.equals(Thread.currentThread()))
                          .map(same -> same + " " + Schedulers.isInNonBlockingThread()));
                })
            .bindNow();
    for (int i = 0; i < 4; i++) {
      assertEquals("true true", post(clientOf(outer).keepAlive(false), "").block(PATIENCE));
    }
  }

  @Test
  void aPoolDropsTheConnectionsOfAServerThatHasEnded() {
    var accepted = new CompletableFuture<Channel>();
    DisposableServer server = echo(http().doOnConnection(on -> accepted.complete(on.channel())));
    HttpClient client = clientOf(server);
    assertEquals("hello", post(client, "hello").block(PATIENCE));
    server.disposeNow();
    accepted.join().close().syncUninterruptibly();
    Await.until("the client knows", () -> connected.stream().noneMatch(Channel::isActive));
    var refusal = assertThrows(RuntimeException.class, () -> post(client, "").block(PATIENCE));
    assertInstanceOf(ConnectException.class, refusal.getCause());
  }

  @Test
  void disposingEndsTheChannelsAndTheThreads() {
    DisposableServer server = echo(http());
    assertEquals("hello", post(clientOf(server), "hello").block(PATIENCE));
    var transports = loops.transports();
    Thread thread =
        loops.onServer(true).submit(Thread::currentThread).syncUninterruptibly().getNow();
    assertTrue(thread.isDaemon());
    assertFalse(loops.isDisposed());

    loops.disposeLater(Duration.ZERO, PATIENCE).block(PATIENCE);
    assertTrue(loops.isDisposed() && server.isDisposed());
    assertEquals(0, transports.stream().mapToLong(one -> one.count(Counter.CONNECTIONS)).sum());
    Await.until("the thread has ended", () -> !thread.isAlive());
  }

  private HttpServer http() {
    return HttpServer.create().runOn(loops).host("127.0.0.1");
  }

  private HttpClient client() {
    return HttpClient.create(pool)
        .runOn(loops)
        .doOnRequest(
            (_, connection) -> {
              Channel own = connection.channel();
              connected.add(own instanceof RdmaSocketChannel ? own : own.parent());
            });
  }

  private HttpClient clientOf(DisposableServer server) {
    return client().host("127.0.0.1").port(server.port());
  }

  private static DisposableServer echo(HttpServer server) {
    return server.handle((in, out) -> out.send(in.receive().retain())).bindNow();
  }

  private static Mono<String> post(HttpClient client, String body) {
    return client
        .post()
        .uri("/")
        .send((_, out) -> out.sendString(Mono.just(body)))
        .responseContent()
        .aggregate()
        .asString();
  }
}

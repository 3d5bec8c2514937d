package io.rrdma.netty.grpc;

import static io.rrdma.netty.grpc.GrpcRig.ask;
import static io.rrdma.netty.grpc.GrpcRig.bound;
import static io.rrdma.netty.grpc.GrpcRig.enginesInUse;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.grpc.EquivalentAddressGroup;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.Metadata;
import io.grpc.NameResolver;
import io.grpc.NameResolverProvider;
import io.grpc.NameResolverRegistry;
import io.grpc.Server;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import io.grpc.StatusOr;
import io.grpc.StatusRuntimeException;
import io.grpc.TlsChannelCredentials;
import io.grpc.TlsServerCredentials;
import io.grpc.stub.MetadataUtils;
import io.grpc.testing.integration.TestServiceGrpc.TestServiceBlockingStub;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.EventLoop;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.util.internal.logging.InternalLoggerFactory;
import io.netty.util.internal.logging.JdkLoggerFactory;
import io.rrdma.netty.RdmaAddress;
import io.rrdma.netty.RdmaChannelOption;
import io.rrdma.netty.RdmaIoHandler;
import io.rrdma.testing.Await;
import io.rrdma.testing.CapturedLog;
import io.rrdma.testing.TestAuthority;
import io.rrdma.testing.TestEngine;
import io.rrdma.testing.TestNames;
import io.rrdma.transport.Counter;
import io.rrdma.verbs.RdmaException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a gRPC application does besides calls: targets, resolvers, TLS and its own loops. */
class GrpcCheck {
  @AutoClose private final GrpcRig rig = new GrpcRig();

  @ParameterizedTest
  @ValueSource(strings = {"shm", "iwarp"})
  void interceptorsAndDeadlinesWorkAndNoOptionIsRefused(String engine) throws IOException {
    var user = Metadata.Key.of("user", Metadata.ASCII_STRING_MARSHALLER);
    var seen = new CompletableFuture<String>();
    ServerInterceptor noting =
        onCall((call, given) -> seen.complete(given.get(user) + " at " + call.getAuthority()));
    Metadata headers = new Metadata();
    headers.put(user, "Ada");
    assertInstanceOf(JdkLoggerFactory.class, InternalLoggerFactory.getDefaultFactory());
    try (var clientLog = new CapturedLog(Bootstrap.class);
        var serverLog = new CapturedLog(ServerBootstrap.class)) {
      String address = TestEngine.parse(engine).newAddress();
      String target = bound(address, rig.serve(RdmaGrpc.server(address).intercept(noting), "one"));
      var stub =
          rig.stub(
              RdmaGrpc.channel(" " + target.replace(engine, engine.toUpperCase(Locale.ROOT)) + "/")
                  .usePlaintext()
                  .keepAliveTime(5, TimeUnit.MINUTES)
                  .intercept(MetadataUtils.newAttachHeadersInterceptor(headers)));
      assertEquals("one", ask(stub));
      assertEquals("Ada at " + target.replace(engine + "://", ""), seen.join());
      assertEquals(Set.of(engine), enginesInUse());

      var hurried = stub.withDeadlineAfter(Duration.ofMillis(50));
      var late = assertThrows(StatusRuntimeException.class, () -> hurried.unaryCall(GrpcRig.STALL));
      assertEquals(Status.Code.DEADLINE_EXCEEDED, late.getStatus().getCode());
      assertEquals(
          List.of(),
          Stream.concat(clientLog.records.stream(), serverLog.records.stream())
              .filter(line -> line.getLevel().intValue() >= Level.WARNING.intValue())
              .map(LogRecord::getMessage)
              .toList());
    }
  }

  @ParameterizedTest
  @CsvSource({
    "127.0.0.1:, shm",
    "dns:///127.0.0.1:, shm",
    "dns:///one.test:, shm",
    "iwarp://one.test:, iwarp"
  })
  void aBareAddressIsReachedByEveryKindOfTarget(String prefix, String engine) throws IOException {
    TestNames.GIVEN.put("one.test", "127.0.0.1");
    int port = rig.serve(RdmaGrpc.server("127.0.0.1:0"), "one").getPort();
    var stub = rig.stub(RdmaGrpc.channel(prefix + port, InsecureChannelCredentials.create()));
    assertEquals("one", ask(stub));
    assertEquals(Set.of(engine), enginesInUse());
  }

  @Test
  void roundRobinReachesEachAddressOfANameOnTheEngineThatAnOptionNames() throws IOException {
    int port = rig.serve(RdmaGrpc.server("127.0.0.1:0"), "one").getPort();
    rig.serve(RdmaGrpc.server("127.0.0.2:" + port), "two");
    assertReachesBoth(
        rig.stub(
            RdmaGrpc.channel("dns:///" + TestNames.TWO_ADDRESSES + ":" + port)
                .withOption(RdmaChannelOption.ENGINE, "iwarp")
                .defaultLoadBalancingPolicy("round_robin")
                .usePlaintext()));
    assertEquals(Set.of("iwarp"), enginesInUse());
  }

  @Test
  void anApplicationsResolverMayGiveAddressesOfBothKinds() throws IOException {
    String named = TestEngine.parse("shm").newAddress();
    rig.serve(RdmaGrpc.server(named), "one");
    int port = rig.serve(RdmaGrpc.server("iwarp://127.0.0.1:0"), "two").getPort();
    var provider =
        listing(
            RdmaAddress.of(named), new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), port));
    NameResolverRegistry.getDefaultRegistry().register(provider);
    try {
      assertReachesBoth(
          rig.stub(
              RdmaGrpc.channel("fleet:///orders")
                  .defaultLoadBalancingPolicy("round_robin")
                  .usePlaintext()));
      assertEquals(Set.of("shm", "iwarp"), enginesInUse());
    } finally {
      NameResolverRegistry.getDefaultRegistry().deregister(provider);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"shm", "iwarp"})
  void grpcsOwnTlsChecksBothEnds(String engine, @TempDir Path directory) throws IOException {
    String address = TestEngine.parse(engine).newAddress();
    TestAuthority authority = new TestAuthority(directory, "authority");
    var own = authority.issue("server", "IP:127.0.0.1,DNS:" + address.replaceAll(".*/|:.*", ""));
    var callers = authority.issue("caller", TestAuthority.LOCAL);
    var caller = new CompletableFuture<String>();
    ServerInterceptor noting =
        onCall(
            (call, _) -> {
              var session = call.getAttributes().get(Grpc.TRANSPORT_ATTR_SSL_SESSION);
              caller.complete(session.getPeerPrincipal().getName());
            });
    var serving =
        TlsServerCredentials.newBuilder()
            .keyManager(own.cert().toFile(), own.key().toFile())
            .trustManager(authority.cert().toFile())
            .clientAuth(TlsServerCredentials.ClientAuth.REQUIRE)
            .build();
    Server server = rig.serve(RdmaGrpc.server(address, serving).intercept(noting), "one");
    String target = bound(address, server);
    var calling = TlsChannelCredentials.newBuilder().trustManager(authority.cert().toFile());

    assertUnavailable(rig.stub(RdmaGrpc.channel(target, calling.build())));
    calling.keyManager(callers.cert().toFile(), callers.key().toFile());
    assertUnavailable(rig.stub(RdmaGrpc.channel(target, calling.build()).overrideAuthority("x")));
    assertEquals("one", ask(rig.stub(RdmaGrpc.channel(target, calling.build()))));
    assertEquals("CN=caller", caller.join());
  }

  @ParameterizedTest
  @ValueSource(strings = {"shm", "iwarp"})
  void aChannelOutlivesItsServerAndATakenAddressIsRefused(String engine) throws Exception {
    String address = TestEngine.parse(engine).newAddress();
    Server first = rig.serve(RdmaGrpc.server(address), "one");
    String target = bound(address, first);
    var stub = rig.stub(RdmaGrpc.channel(target).usePlaintext());
    assertEquals("one", ask(stub));
    assertThrows(IOException.class, () -> rig.serve(RdmaGrpc.server(target), "two"));

    first.shutdown().awaitTermination();
    assertUnavailable(stub);
    rig.serve(RdmaGrpc.server(target), "two");
    assertEquals("two", ask(stub.withWaitForReady()));
  }

  @Test
  void theSharedLoopsAreDaemonsAndAnApplicationsOwnTakeTheirPlace() throws Exception {
    assertTrue(RdmaGrpc.eventLoops().submit(() -> Thread.currentThread().isDaemon()).get());
    var own = new MultiThreadIoEventLoopGroup(1, RdmaIoHandler.newFactory());
    GrpcRig elsewhere = new GrpcRig();
    try {
      String address = TestEngine.parse("shm").newAddress();
      elsewhere.serve(
          RdmaGrpc.server(address).bossEventLoopGroup(own).workerEventLoopGroup(own), "one");
      var stub = elsewhere.stub(RdmaGrpc.channel(address).eventLoopGroup(own).usePlaintext());
      assertEquals("one", ask(stub));
      EventLoop loop = own.next();
      assertEquals(2, RdmaIoHandler.transportOf(loop).count(Counter.CONNECTIONS));
      assertEquals(Set.of(), enginesInUse());
    } finally {
      elsewhere.close();
      own.shutdownGracefully(0, 1, TimeUnit.SECONDS).sync();
    }
  }

  @ParameterizedTest
  @CsvSource({"shm:orders, not followed by ://", "iwarp://host, no port", "shm://a:1, no port"})
  void aMalformedAddressIsExplained(String target, String cause) {
    String text = assertThrows(RdmaException.class, () -> RdmaGrpc.channel(target)).getMessage();
    assertTrue(text.contains(cause), text);
  }

  private static void assertReachesBoth(TestServiceBlockingStub stub) {
    Set<String> reached = new HashSet<>();
    Await.until("both have answered", () -> reached.add(ask(stub)) && reached.size() == 2);
  }

  private static void assertUnavailable(TestServiceBlockingStub stub) {
    var refusal = assertThrows(StatusRuntimeException.class, () -> ask(stub));
    assertEquals(Status.Code.UNAVAILABLE, refusal.getStatus().getCode(), refusal::toString);
  }

  private interface CallWatcher {
    void see(ServerCall<?, ?> call, Metadata headers) throws IOException;
  }

  private static ServerInterceptor onCall(CallWatcher watcher) {
    return new ServerInterceptor() {
      @Override
      public <I, O> ServerCall.Listener<I> interceptCall(
          ServerCall<I, O> call, Metadata headers, ServerCallHandler<I, O> next) {
        try {
          watcher.see(call, headers);
        } catch (IOException e) {
          throw new AssertionError(e);
        }
        return next.startCall(call, headers);
      }
    };
  }

  private static NameResolverProvider listing(SocketAddress... addresses) {
    var groups = Stream.of(addresses).map(EquivalentAddressGroup::new).toList();
    return new NameResolverProvider() {
      @Override
      public NameResolver newNameResolver(URI target, NameResolver.Args arguments) {
        return new NameResolver() {
          @Override
          public void start(Listener2 listener) {
            listener.onResult(
                ResolutionResult.newBuilder()
                    .setAddressesOrError(StatusOr.fromValue(groups))
                    .build());
          }

          @Override
          public String getServiceAuthority() {
            return "orders";
          }

          @Override
          public void shutdown() {}
        };
      }

      @Override
      public String getDefaultScheme() {
        return "fleet";
      }

      @Override
      protected boolean isAvailable() {
        return true;
      }

      @Override
      protected int priority() {
        return 0;
      }
    };
  }
}

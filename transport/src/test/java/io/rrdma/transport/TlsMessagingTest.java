package io.rrdma.transport;

import static io.rrdma.verbs.RdmaException.Reason.UNSUPPORTED;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Await;
import io.rrdma.transport.tls.Tls;
import io.rrdma.verbs.RdmaException;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLContextSpi;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLServerSocketFactory;
import javax.net.ssl.SSLSessionContext;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManager;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What holds for a plain connection holds with TLS. */
class TlsMessagingTest {
  private static TlsFixture tls;

  @BeforeAll
  static void certify(@TempDir Path directory) {
    tls = TlsFixture.in(directory);
  }

  @ParameterizedTest
  @MethodSource("io.rrdma.transport.Setup#all")
  void messagesOfEverySizeCrossAndTheCloseIsClean(Setup setup) {
    try (Rig rig = new Rig(setup)) {
      Rig.Pair pair = pair(rig, builder -> builder, tls.client(), tls.server(), new Mirror());
      Connection client = pair.client().connection();
      assertTrue(client.usesTls() && pair.server().connection().usesTls());
      assertEquals(List.of("localhost", "127.0.0.1"), client.tlsIdentity().names());
      assertNull(pair.server().connection().tlsIdentity());
      int most = client.maxClaimBytes();
      assertEchoed(pair.client(), 0, 1, 3, 4, 64, most - 1, most, most + 1, 70_000);
      pair.server().connection().close();
      pair.client().assertClosedCleanly();
      pair.server().assertClosedCleanly();
      Rig.awaitEmpty(pair.clientSide());
      Rig.awaitEmpty(pair.serverSide());
    }
  }

  @ParameterizedTest
  @MethodSource("io.rrdma.transport.Setup#shared")
  void theSmallestWindowCarriesTheHandshakeMessagesAndALongFault(Setup setup) {
    try (Rig rig = new Rig(setup)) {
      Rig.Pair pair = pair(rig, Rig::smallest, tls.client(), tls.server(), new Mirror());
      assertEchoed(pair.client(), 0, 197, 198, 199, 256, 5000);
      var cause = new RdmaException(RdmaException.Reason.LIMIT_REACHED, "full ".repeat(100));
      pair.server().connection().abort(cause);
      pair.client().assertFailed(cause.reason(), "full ".repeat(30));
    }
  }

  @ParameterizedTest
  @MethodSource("io.rrdma.transport.Setup#shared")
  void keysChangeWhileFullAndWideSendsFlow(Setup setup) {
    AtomicReference<SSLEngine> engine = new AtomicReference<>();
    try (Rig rig = new Rig(setup)) {
      Tls client = Tls.of(showingEngines(engine::set)).withServerName("localhost");
      Rig.Pair pair = pair(rig, builder -> builder, client, tls.server(), new Mirror());
      byte[] message = Probe.bytes(150_000);
      for (int i = 0; i < 16; i++) {
        pair.client().send(1, message);
        pair.client().submit(_ -> updateKeys(engine.get()));
      }
      for (int i = 0; i < 16; i++) {
        assertArrayEquals(message, pair.client().receive().bytes());
      }
      assertEquals(0, pair.clientSide().count(Counter.SHARED_BYTES));
      pair.client().connection().close();
      pair.client().assertClosedCleanly();
    }
  }

  @ParameterizedTest
  @MethodSource("io.rrdma.transport.Setup#shared")
  void recordsThatOutgrowTheirSendGoOnInTheNext(Setup setup) {
    Consumer<SSLEngine> shortRecords =
        engine -> {
          SSLParameters parameters = engine.getSSLParameters();
          parameters.setMaximumPacketSize(600);
          engine.setSSLParameters(parameters);
        };
    try (Rig rig = new Rig(setup)) {
      Tls client = Tls.of(showingEngines(shortRecords)).withServerName("localhost");
      Rig.Pair pair = pair(rig, builder -> builder, client, tls.server(), new Probe());
      for (int length : new int[] {8100, 1_500_000, 1, 8100}) {
        pair.client().send(1, Probe.bytes(length));
        assertArrayEquals(Probe.bytes(length), pair.server().receive().bytes());
      }
    }
  }

  @ParameterizedTest
  @MethodSource("io.rrdma.transport.Setup#shared")
  @Tag("host")
  void aPauseOutlastsHeartbeatsAndLosesNothing(Setup setup) {
    try (Rig rig = new Rig(setup)) {
      Rig.Pair pair =
          pair(
              rig,
              builder -> Rig.smallest(builder).heartbeatTimeout(Duration.ofSeconds(1)),
              tls.client(),
              tls.server(),
              new Probe());
      pair.server().call(c -> run(c::pauseReading));
      for (int i = 0; i < 40; i++) {
        pair.client().send(i, Probe.bytes(150));
      }
      Await.until("the client stalls", () -> pair.clientSide().count(Counter.CREDIT_STALLS) > 0);
      long sends = pair.serverSide().count(Counter.SENDS);
      Await.until("a heartbeat goes", () -> pair.serverSide().count(Counter.SENDS) > sends);
      assertTrue(pair.server().messages.isEmpty());
      pair.server().call(c -> run(c::resumeReading));
      pair.client().send(40, Probe.bytes(150));
      for (int i = 0; i <= 40; i++) {
        Probe.Message message = pair.server().receive();
        assertEquals(i, message.stream());
        assertArrayEquals(Probe.bytes(150), message.bytes());
      }
    }
  }

  @ParameterizedTest
  @MethodSource("io.rrdma.transport.Setup#shared")
  void oneSidedOperationsNeedBothEndsToAllowThem(Setup setup) {
    try (Rig rig = new Rig(setup)) {
      Tls client = tls.client().withOneSided(true);
      Rig.Pair both = pair(rig, b -> b, client, tls.server().withOneSided(true), new Probe());
      Region source = both.serverSide().allocate(8);
      Region sink = both.clientSide().allocate(8);
      source.memory().set(JAVA_LONG, 0, 42);
      RemoteRegion remote = both.server().grant(source, 0, 8, Access.ALL, 1).remote();
      both.client().submit(c -> c.read(remote, 0, sink, 0, 8, 2));
      assertEquals(8, both.client().result(2));
      assertEquals(42, sink.memory().get(JAVA_LONG, 0));

      Probe one = new Probe();
      Listener strict = both.serverSide().listen(rig.newAddress(), tls.server(), new Mirror());
      both.clientSide().connect(strict.address().toString(), client, one);
      for (Function<Connection, OfferResult> operation :
          List.<Function<Connection, OfferResult>>of(
              c -> sink.grant(c, 0, 8, Access.READ, 3),
              c -> c.read(remote, 0, sink, 0, 8, 3),
              c -> c.write(remote, 0, sink, 0, 8, 3),
              c -> c.fetchAndAdd(remote, 0, 1, 3),
              c -> c.compareAndSwap(remote, 0, 1, 2, 3))) {
        RdmaException refusal = assertThrows(RdmaException.class, () -> one.call(operation));
        assertEquals(UNSUPPORTED, refusal.reason());
        assertTrue(refusal.getMessage().contains("tlsOneSided"), refusal.getMessage());
      }
      assertFalse(one.connection().supportsAtomics());
      assertEchoed(one, 5);
    }
  }

  private static Rig.Pair pair(
      Rig rig, UnaryOperator<TransportBuilder> settings, Tls client, Tls server, Probe serving) {
    return rig.connect(
        rig.transport(builder -> settings.apply(builder).tls(client)),
        new Probe(),
        rig.transport(builder -> settings.apply(builder).tls(server)),
        serving);
  }

  private static void assertEchoed(Probe client, int... lengths) {
    for (int length : lengths) {
      client.send(7, Probe.bytes(length));
      assertArrayEquals(Probe.bytes(length), client.receive().bytes());
    }
  }

  private static boolean run(Runnable call) {
    call.run();
    return true;
  }

  /** In TLS 1.3 a second handshake is a key update, which the peer must answer with its own. */
  private static OfferResult updateKeys(SSLEngine engine) {
    try {
      engine.beginHandshake();
      return OfferResult.ACCEPTED;
    } catch (SSLException e) {
      throw new AssertionError(e);
    }
  }

  /** The client's context, which shows each engine to the test first. */
  private static SSLContext showingEngines(Consumer<SSLEngine> seen) {
    SSLContext real = tls.client().context();
    SSLContextSpi spi =
        new SSLContextSpi() {
          @Override
          protected SSLEngine engineCreateSSLEngine(String host, int port) {
            SSLEngine engine = real.createSSLEngine(host, port);
            seen.accept(engine);
            return engine;
          }

          @Override
          protected SSLEngine engineCreateSSLEngine() {
            return real.createSSLEngine();
          }

          @Override
          protected void engineInit(KeyManager[] keys, TrustManager[] trust, SecureRandom random) {}

          @Override
          protected SSLSocketFactory engineGetSocketFactory() {
            return real.getSocketFactory();
          }

          @Override
          protected SSLServerSocketFactory engineGetServerSocketFactory() {
            return real.getServerSocketFactory();
          }

          @Override
          protected SSLSessionContext engineGetServerSessionContext() {
            return real.getServerSessionContext();
          }

          @Override
          protected SSLSessionContext engineGetClientSessionContext() {
            return real.getClientSessionContext();
          }
        };
    return new SSLContext(spi, real.getProvider(), real.getProtocol()) {};
  }
}

package io.rrdma.transport;

import static io.rrdma.testing.TestAuthority.LOCAL;
import static io.rrdma.verbs.RdmaException.Reason.CONNECTION_LOST;
import static io.rrdma.verbs.RdmaException.Reason.LIMIT_REACHED;
import static io.rrdma.verbs.RdmaException.Reason.TIMED_OUT;
import static io.rrdma.verbs.RdmaException.Reason.TLS_FAILED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Await;
import io.rrdma.testing.CapturedLog;
import io.rrdma.testing.TestAuthority;
import io.rrdma.testing.TestAuthority.Issued;
import io.rrdma.testing.TestEngine;
import io.rrdma.transport.frame.Frames;
import io.rrdma.transport.frame.Hello;
import io.rrdma.transport.tls.Tls;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Who gets a connection, and what the others are told. */
@Tag("host")
class TlsHandshakeTest {
  private static final String IWARP = "iwarp://127.0.0.1:0";
  private static TlsFixture tls;
  private static Issued expired;
  private static Issued foreign;

  private final CapturedLog log = new CapturedLog(Connection.class);
  private final Rig rig = new Rig(new Setup(TestEngine.parse("shm"), Threading.SHARED));
  private final Transport clients = rig.transport();
  private final Probe server = new Probe();
  private Transport servers = rig.transport();

  @BeforeAll
  static void certify(@TempDir Path directory) {
    tls = TlsFixture.in(directory);
    expired = tls.authority().issueExpired("old", LOCAL);
    foreign = new TestAuthority(directory, "other").issue("stranger", LOCAL);
  }

  @AfterEach
  void close() {
    rig.close();
    log.close();
  }

  @Test
  void theNameToCheckIsTheAddressesOwnOnEveryEngine() {
    Tls trusting = Tls.pem(null, null, tls.authority().cert());
    assertEquals("iwarp", connect(IWARP, tls.server(), trusting).connection().engine());
    Connection bare = connect("127.0.0.1:0", tls.server(), trusting).connection();
    assertEquals("shm", bare.engine());
    assertEquals("CN=server", bare.tlsIdentity().subject());

    String named = rig.newAddress();
    String name = named.substring("shm://".length());
    connect(rig.newAddress(), tls.server(), trusting).assertFailed(TLS_FAILED, "tlsServerName");
    Tls forName = tls.showing(tls.authority().issue("named", "DNS:" + name));
    assertEquals(
        List.of(name), connect(named, forName, trusting).connection().tlsIdentity().names());
  }

  @ParameterizedTest
  @ValueSource(strings = {"other.example", "127.0.0.2", "[::1]", "not_a_host"})
  void aWrongNameIsNamed(String name) {
    assertRefused(
        connect(IWARP, tls.server(), tls.client().withServerName(name)),
        "is not for the name " + name.replaceAll("[\\[\\]]", ""),
        "refused this end's certificate");
  }

  @Test
  void anExpiredServerIsNamedAtBothEnds() {
    assertRefused(connect(IWARP, tls.showing(expired), tls.client()), "has expired", "has expired");
  }

  @Test
  void aCertificateThatIsTrustedByItselfStillExpires() {
    Tls pinning = Tls.pem(null, null, expired.cert());
    assertRefused(connect(IWARP, tls.showing(expired), pinning), "has expired", "has expired");
  }

  @Test
  void anUnknownServerIsNamedAtBothEnds() {
    assertRefused(connect(IWARP, tls.showing(foreign), tls.client()), "is unknown", "is unknown");
  }

  @Test
  void aClientsCertificateIsVerifiedAndShown() {
    TestAuthority team = tls.authority().intermediate("team");
    Tls billing = tls.showing(team.issue("billing", "URI:spiffe://example/billing"));
    connect(IWARP, tls.server().withClientAuth(true), billing).connection();
    var identity = server.connection().tlsIdentity();
    assertEquals("CN=billing", identity.subject());
    assertEquals(List.of("spiffe://example/billing"), identity.names());
    assertEquals(2, identity.chain().size());
  }

  @Test
  void aClientWithoutACertificateIsNeverConnected() {
    Probe client = connect(IWARP, tls.server().withClientAuth(true), tls.client());
    assertRefused(client, "demands a client certificate", "showed no certificate");
  }

  @Test
  void anUnknownClientIsNamedAtBothEnds() {
    Probe client = connect(IWARP, tls.server().withClientAuth(true), tls.showing(foreign));
    assertRefused(client, "is unknown", "is unknown");
  }

  @Test
  void anExpiredClientIsNamedAtBothEnds() {
    Probe client = connect(IWARP, tls.server().withClientAuth(true), tls.showing(expired));
    assertRefused(client, "has expired", "has expired");
  }

  @ParameterizedTest
  @ValueSource(strings = {IWARP, "127.0.0.1:0"})
  void aPlainClientIsRefusedOnce(String address) {
    String words = "The server requires TLS, and the client has none";
    assertRefused(connect(address, tls.server(), Tls.NONE), words, words);
  }

  @ParameterizedTest
  @ValueSource(strings = {IWARP, "127.0.0.1:0"})
  void aClientWithTlsNeverFallsBack(String address) {
    String words = "The client requires TLS, and the server has none";
    assertRefused(connect(address, Tls.NONE, tls.client()), words, words);
  }

  @Test
  void aNewContextHoldsFromTheNextConnection() {
    AtomicReference<SSLContext> context = new AtomicReference<>(tls.server().context());
    String address = servers.listen(IWARP, Tls.of(context::get), new Mirror()).address().toString();
    Probe first = connect(address, tls.client());
    assertEquals("CN=server", first.connection().tlsIdentity().subject());
    context.set(tls.showing(tls.authority().issue("renewed", LOCAL)).context());
    assertEquals("CN=renewed", connect(address, tls.client()).connection().tlsIdentity().subject());
    first.send(1, Probe.bytes(9));
    assertEquals(9, first.receive().bytes().length);
  }

  @Test
  void aBlockedHandshakeHoldsNoLoopAndCountsAgainstTheCap() {
    CompletableFuture<Thread> asked = new CompletableFuture<>();
    CompletableFuture<SSLContext> answer = new CompletableFuture<>();
    Tls slow =
        Tls.of(() -> asked.complete(Thread.currentThread()) ? Probe.get(answer) : answer.join());
    servers = rig.transport(builder -> builder.maxHandshakes(1));
    String address = servers.listen(IWARP, slow, server).address().toString();
    Probe first = connect(address, tls.client());
    assertTrue(Probe.get(asked).getName().startsWith("rrdma-handshake"));
    connect(address, tls.client()).assertFailed(LIMIT_REACHED, "maxHandshakes");
    assertTrue(connect(IWARP, Tls.NONE, Tls.NONE).connection().isOpen());
    assertFalse(first.connected.isDone());
    answer.complete(tls.server().context());
    assertTrue(first.connection().isOpen());
    assertTrue(connect(address, tls.client()).connection().isOpen());
  }

  @Test
  void aHandshakeHasADeadlineAndItsThreadIsInterrupted() {
    CompletableFuture<Boolean> interrupted = new CompletableFuture<>();
    Tls stuck =
        Tls.of(
            () -> {
              try {
                Thread.sleep(Await.PATIENCE);
              } catch (InterruptedException e) {
                interrupted.complete(true);
              }
              return null;
            });
    Probe client = new Probe();
    String address = servers.listen(IWARP, stuck, server).address().toString();
    rig.transport(builder -> builder.connectTimeout(Duration.ofMillis(700)))
        .connect(address, tls.client(), client);
    client.assertFailed(TIMED_OUT, "TLS handshake");
    servers.close();
    assertTrue(Probe.get(interrupted));
  }

  @Test
  void aSupplierThatThrowsEndsThatConnectionAlone() {
    Tls broken =
        Tls.of(
            () -> {
              throw new IllegalStateException("the vault is sealed");
            });
    connect(IWARP, broken, tls.client()).assertFailed(CONNECTION_LOST, "during the TLS handshake");
    awaitLogged("the vault is sealed");
    connect(IWARP, tls.server(), broken).assertFailed(TLS_FAILED, "the vault is sealed");
  }

  @Test
  void aMessageOutsideTlsIsNeverDelivered() {
    Listener listener = servers.listen(IWARP, tls.server(), server);
    try (RawPeer raw = new RawPeer(listener.address(), helloWithTls())) {
      raw.post(RawPeer.send(0, RawPeer.frame(Frames.MESSAGE, 1, 4, 42)));
      awaitLogged("a frame outside TLS");
      Rig.awaitEmpty(servers);
    }
    assertTrue(server.messages.isEmpty() && !server.connected.isDone());
  }

  @Test
  void bytesThatAreNoHandshakeCostTheirConnectionAlone() {
    Listener listener = servers.listen(IWARP, tls.server(), server);
    try (RawPeer raw = new RawPeer(listener.address(), helloWithTls())) {
      raw.post(RawPeer.send(0, Frames.of(Frames.SEALED, Probe.bytes(500))));
      awaitLogged("TLS with iwarp://127.0.0.1");
      Rig.awaitEmpty(servers);
    }
    assertTrue(connect(listener.address().toString(), tls.client()).connection().isOpen());
  }

  @Test
  void aClientThatNeverShakesHandsLosesItsPlace() {
    servers = rig.transport(b -> b.maxHandshakes(1).connectTimeout(Duration.ofMillis(300)));
    Listener listener = servers.listen(IWARP, tls.server(), server);
    for (int round = 1; round <= 2; round++) {
      try (RawPeer raw = new RawPeer(listener.address(), helloWithTls())) {
        raw.post(RawPeer.send(0));
        Rig.awaitEmpty(servers);
      }
    }
    awaitLogged("did not end within 300 ms");
    assertTrue(log.records.stream().noneMatch(line -> line.getMessage().contains("maxHandshakes")));
  }

  private static byte[] helloWithTls() {
    return new Hello(1, Hello.TLS, 64, 1024, 3_600_000, 1 << 20, 4 << 20, 1, Hello.ANY).encode();
  }

  private Probe connect(String address, Tls ofServer, Tls ofClient) {
    return connect(servers.listen(address, ofServer, server).address().toString(), ofClient);
  }

  private Probe connect(String address, Tls ofClient) {
    Probe client = new Probe();
    clients.connect(address, ofClient, client);
    return client;
  }

  private void assertRefused(Probe client, String toClient, String inServersLog) {
    client.assertFailed(TLS_FAILED, toClient);
    awaitLogged(inServersLog);
    assertTrue(client.connected.isCompletedExceptionally() || !client.connected.isDone());
    assertFalse(server.connected.isDone());
    assertEquals(1, log.records.size());
    assertEquals(1, servers.count(Counter.CONNECTIONS_REJECTED));
  }

  private void awaitLogged(String words) {
    Await.until("the server logs", () -> !log.records.isEmpty());
    String line = log.records.getFirst().getMessage();
    assertTrue(line.contains(words), line);
  }
}

package io.rrdma.reactor;

import static io.rrdma.reactor.Rig.COUNT;
import static io.rrdma.reactor.Rig.ECHO;
import static io.rrdma.reactor.Rig.MIRROR;
import static io.rrdma.reactor.Rig.assertFails;
import static io.rrdma.reactor.Rig.assertWorks;
import static io.rrdma.reactor.Rig.basics;
import static io.rrdma.testing.Await.PATIENCE;
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.CapturedLog;
import io.rrdma.testing.TestAuthority;
import io.rrdma.testing.TestAuthority.Issued;
import io.rrdma.testing.Wiretap;
import io.rrdma.transport.Access;
import io.rrdma.transport.Connection;
import io.rrdma.transport.Counter;
import io.rrdma.transport.Region;
import io.rrdma.transport.tls.Tls;
import io.rrdma.transport.tls.TlsSettings;
import io.rrdma.verbs.RdmaException.Reason;
import java.io.IOException;
import java.io.StringReader;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Properties;
import java.util.Random;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Mono;

/** Calls over TLS, and credentials without it. {@code docs/security.md} quotes the first test. */
@Tag("host")
class SecuredCallsTest extends RigTest {
  private static final String IWARP = "iwarp://127.0.0.1:0";
  private static final Route<String, String> WHO = Route.of("who-am-i", Codec.utf8(), Codec.utf8());

  private static Path ca;
  private static Issued orders;
  private static Issued billing;

  SecuredCallsTest() {
    super(Setup.plain());
  }

  @BeforeAll
  static void certify(@TempDir Path directory) {
    TestAuthority authority = new TestAuthority(directory, "root");
    ca = authority.cert();
    orders = authority.issue("orders", TestAuthority.LOCAL);
    billing = authority.issue("billing", "DNS:billing.example");
  }

  @Test
  void admissionAndHandlersSeeTheVerifiedIdentity() {
    Path cert = orders.cert();
    Path key = orders.key();
    ServerBuilder builder = RdmaServer.builder();
    builder.tls(Tls.pem(cert, key, ca).withClientAuth(true));
    builder.admit(
        peer ->
            peer.identity().filter(_ -> peer.tlsIdentity().names().contains("billing.example")));
    builder.onRequest(WHO, (_, call) -> Mono.just(call.peer().identity().get().getName()));
    RdmaServer server = rig.serve(builder, "localhost:0");
    String address = "localhost:" + server.address().port();

    RdmaClient welcome = rig.connect(showing(billing), address);
    assertEquals("CN=billing", welcome.request(WHO, "").block(PATIENCE));
    Peer peer = welcome.connect().block(PATIENCE);
    assertTrue(peer.usesTls());
    assertEquals("CN=orders", peer.tlsIdentity().subject());
    assertFails(Reason.REJECTED, false, "", rig.connect(showing(orders), address).request(WHO, ""));
  }

  @Test
  void propertiesAloneGiveMutualTls() throws IOException {
    Properties settings =
        properties(
            """
            rrdma.transport.tlsCa = %s
            rrdma.server.tlsCert = %s
            rrdma.server.tlsKey = %s
            rrdma.server.tlsClientAuth = true
            rrdma.client.tlsCert = %s
            rrdma.client.tlsKey = %s
            rrdma.client.tlsServerName = localhost
            """
                .formatted(ca, orders.cert(), orders.key(), billing.cert(), billing.key()));
    RdmaServer server = rig.watch(basics().properties(settings).bind(IWARP).block(PATIENCE));
    String address = server.address().toString();
    assertWorks(rig.watch(RdmaClient.builder().properties(settings).to(address)));
  }

  @Test
  void theTransportsKeysAddToTheTlsThatABuilderWasGiven() throws IOException {
    Properties mutual =
        properties("rrdma.transport.tlsClientAuth=true\nrrdma.transport.tlsCa=" + ca);
    mutual.put("rrdma.transport.tlsCert", orders.cert().toString());
    mutual.put("rrdma.transport.tlsKey", orders.key().toString());
    RdmaServer server = rig.watch(secured(basics()).properties(mutual).bind(IWARP).block(PATIENCE));
    RdmaClient nameless = rig.connect(RdmaClient.builder().tls(Tls.pem(null, null, ca)), server);
    assertFails(Reason.TLS_FAILED, false, "client certificate", nameless.request(WHO, ""));
  }

  @Test
  void noPropertyWidensWhatAnEndTrustsUnnoticed() throws Exception {
    Tls own = Tls.of(Tls.pem(null, null, ca).context());
    String files =
        "rrdma.client.tlsCert=%s\nrrdma.client.tlsKey=%s".formatted(billing.cert(), billing.key());
    for (String text : List.of("rrdma.client.tlsJvmDefaults=true", files)) {
      ClientBuilder builder = RdmaClient.builder().tls(own).properties(properties(text));
      assertRefused("trust the JVM's authorities", () -> builder.to(IWARP));
    }
    ServerBuilder open =
        basics()
            .properties(
                properties("rrdma.server.tlsJvmDefaults=true\nrrdma.server.tlsClientAuth=true"));
    assertRefused("any public certificate", () -> open.bind(IWARP).block(PATIENCE));
    Properties misplaced = properties("rrdma.client.tlsCa=" + ca);
    assertRefused("rrdma.transport.", () -> TlsSettings.refuseIgnored(misplaced));
  }

  private static void assertRefused(String words, Executable step) {
    String message = assertThrows(IllegalArgumentException.class, step).getMessage();
    assertTrue(message.contains(words), message);
  }

  @Test
  void theTransportsKeysSecureAClientThatWasGivenAnotherTransport() throws IOException {
    ClientBuilder builder =
        RdmaClient.builder().properties(properties("rrdma.transport.tlsCa=" + ca));
    assertWorks(rig.connect(builder, rig.serve(secured(basics()), IWARP)));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void streamsAndLargeMessagesCrossAndADrainIsClean(boolean tight) {
    rig.clientSide(builder -> tight ? builder.window(4).bufferBytes(256) : builder);
    RdmaServer server =
        rig.serve(secured(basics()), tight ? rig.setup.engine().newAddress() : IWARP);
    RdmaClient client = rig.connect(showing(billing).credentials("x".repeat(16 << 10)), server);
    byte[] large = new byte[tight ? 20_000 : 400_000];
    new Random(1).nextBytes(large);
    assertArrayEquals(large, client.request(MIRROR, large).block(PATIENCE));
    assertEquals(999, client.stream(COUNT, 1000L).blockLast(PATIENCE));
    server.drain().block(PATIENCE);
    assertEquals(0, rig.serverSide().count(Counter.CONNECTIONS_FAILED));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aRecordingHoldsPayloadRouteAndTokenOnlyWithoutTls(boolean secured) throws IOException {
    ServerBuilder builder = RdmaServer.builder().onRequest(WHO, Mono::just);
    RdmaServer server = rig.serve(secured ? secured(builder) : builder, IWARP);
    try (Wiretap tap = new Wiretap(server.address().port())) {
      ClientBuilder dialing =
          secured ? showing(billing) : RdmaClient.builder().clearTextCredentials(true);
      RdmaClient client = rig.connect(dialing.credentials("open sesame"), tap.address());
      assertEquals("the payload", client.request(WHO, "the payload").block(PATIENCE));
      client.close();
      for (String secret : new String[] {"the payload", "open sesame", idOf(WHO)}) {
        assertEquals(!secured, tap.recording().contains(secret), secret);
      }
    }
  }

  @Test
  void credentialsStayOffANetworkUnlessTheUserHasSaidSo() throws IOException {
    RdmaServer server = rig.serve(basics(), IWARP);
    try (Wiretap tap = new Wiretap(server.address().port())) {
      ClientBuilder builder = RdmaClient.builder().credentials("open sesame").connectWait(PATIENCE);
      RdmaClient client = rig.connect(builder, tap.address());
      assertFails(Reason.TLS_FAILED, false, "clearTextCredentials", client.request(ECHO, ""));
      client.close();
      assertFalse(tap.recording().contains("sesame"));
    }
  }

  @Test
  void aBareAddressTakesCredentialsOnlyIfItLeadsToShm() {
    ClientBuilder builder = RdmaClient.builder().credentials("open sesame");
    assertWorks(rig.connect(builder, rig.serve(basics(), "127.0.0.1:0")));
    String farAway = "127.0.0.1:" + rig.serve(basics(), IWARP).address().port();
    assertFails(
        Reason.TLS_FAILED, false, "iwarp://", rig.connect(builder, farAway).request(ECHO, ""));
  }

  @Test
  void aCallIsToldOfARefusedCertificateWithoutWaiting() {
    Tls wrongName = Tls.pem(null, null, ca).withServerName("other.example");
    ClientBuilder builder =
        RdmaClient.builder().tls(wrongName).connectWait(PATIENCE.multipliedBy(2));
    try (CapturedLog _ = new CapturedLog(Connection.class)) {
      RdmaServer server = rig.serve(secured(basics()));
      assertFails(
          Reason.TLS_FAILED,
          false,
          "other.example",
          rig.connect(builder, server).request(ECHO, ""));
      assertFails(Reason.TLS_FAILED, false, "requires TLS", rig.connect(server).request(ECHO, ""));
    }
  }

  @Test
  void aGrantIsRefusedAndTheConnectionGoesOn() {
    RdmaClient client = rig.connect(showing(billing), rig.serve(secured(basics())));
    Peer peer = client.connect().block(PATIENCE);
    try (Region region = peer.transport().allocate(8)) {
      assertFails(Reason.UNSUPPORTED, false, "tlsOneSided", peer.grant(region, 0, 8, Access.READ));
    }
    assertWorks(peer);
  }

  private static ServerBuilder secured(ServerBuilder builder) {
    return builder.tls(Tls.pem(orders.cert(), orders.key(), null));
  }

  private static ClientBuilder showing(Issued own) {
    return RdmaClient.builder().tls(Tls.pem(own.cert(), own.key(), ca).withServerName("localhost"));
  }

  /** A route as it crosses the wire. */
  private static String idOf(Route<?, ?> route) {
    ByteBuffer id = ByteBuffer.allocate(Long.BYTES).order(LITTLE_ENDIAN).putLong(route.spec.id());
    return new String(id.array(), ISO_8859_1);
  }

  private static Properties properties(String text) throws IOException {
    Properties properties = new Properties();
    properties.load(new StringReader(text));
    return properties;
  }
}

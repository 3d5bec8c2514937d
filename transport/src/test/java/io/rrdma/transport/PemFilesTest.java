package io.rrdma.transport;

import static io.rrdma.testing.TestAuthority.LOCAL;
import static io.rrdma.testing.TestAuthority.read;
import static io.rrdma.testing.TestAuthority.write;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.CapturedLog;
import io.rrdma.testing.TestAuthority;
import io.rrdma.testing.TestAuthority.Issued;
import io.rrdma.testing.TestEngine;
import io.rrdma.transport.pem.PemContext;
import io.rrdma.transport.tls.Tls;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Keys and certificates as tools write them and as platforms replace them. */
@Tag("host")
class PemFilesTest {
  private static TestAuthority root;
  private static Issued first;
  private static Issued second;

  @TempDir Path directory;
  private final Rig rig = new Rig(new Setup(TestEngine.parse("iwarp"), Threading.SHARED));
  private final Transport transport = rig.transport();

  @BeforeAll
  static void certify(@TempDir Path home) {
    root = new TestAuthority(home, "root");
    first = root.intermediate("team").issue("first", LOCAL);
    second = root.issue("second", LOCAL);
  }

  @AfterEach
  void close() {
    rig.close();
  }

  @ParameterizedTest
  @CsvSource({
    "genrsa -traditional -out own.key 1024, BEGIN RSA PRIVATE KEY",
    "genpkey -algorithm RSA -pkeyopt rsa_keygen_bits:1024 -out own.key, BEGIN PRIVATE KEY",
    "ecparam -name prime256v1 -genkey -out own.key, BEGIN EC PARAMETERS",
    "ecparam -name secp384r1 -genkey -noout -out own.key, BEGIN EC PRIVATE KEY",
    "genpkey -algorithm ED25519 -out own.key, BEGIN PRIVATE KEY"
  })
  void eachKindOfKeyServesAServerAndAClient(String command, String label) {
    Path key = root.openssl(command).resolve("own.key");
    assertTrue(read(key).contains(label));
    Tls both = Tls.pem(root.issue("own", LOCAL, key).cert(), key, root.cert());
    assertEquals("CN=own", subjectAt(listen(both.withClientAuth(true)), both));
  }

  @Test
  void oneFileAsPeopleSaveItHoldsKeyAndChain() throws IOException {
    String text = "Bag Attributes\n" + read(first.key()) + "subject=é\n" + read(first.cert());
    Path saved =
        write(directory.resolve("all.pem"), "\ufeff" + text.strip().replace("\n", " \r\n"));
    Path bundle = directory.resolve("ca.pem");
    Files.writeString(bundle, read(second.cert()) + "# ours\n" + read(root.cert()), UTF_16);
    assertEquals(
        "CN=first", subjectAt(listen(Tls.pem(saved, null, null)), Tls.pem(null, null, bundle)));
  }

  @Test
  void aFileThatIsOfNoUseIsRefusedByName() {
    Path missing = directory.resolve("missing.pem");
    assertRefused("tlsCa " + missing + " does not exist", () -> Tls.pem(null, null, missing));
    assertRefused("cannot be read", () -> Tls.pem(directory, null, null));
    assertRefused("no BEGIN CERTIFICATE", () -> Tls.pem(first.key(), first.cert(), null));
    assertRefused("no BEGIN PRIVATE KEY", () -> Tls.pem(first.cert(), null, null));
    assertRefused("no tlsCert", () -> Tls.pem(null, first.key(), null));
    assertRefused("does not match", () -> Tls.pem(first.cert(), second.key(), null));
    Path cut = write(directory.resolve("cut.pem"), read(first.cert()).substring(0, 700));
    assertRefused("is cut off", () -> Tls.pem(cut, first.key(), null));
    Path odd = write(directory.resolve("odd.pem"), read(second.cert()).replaceFirst("MII", "M*I"));
    assertRefused("not Base64", () -> Tls.pem(null, null, odd));
    for (String tool : new String[] {"pkey", "ec"}) {
      Path locked =
          root.openssl(tool + " -in second.key -aes128 -passout pass:sesame -out locked.key")
              .resolve("locked.key");
      assertRefused("encrypted key", () -> Tls.pem(second.cert(), locked, null));
    }
  }

  @Test
  void aKeyThatIsGivenInPlaceOfItsPathIsNotPrinted() {
    String text = read(first.key());
    String message = assertRefused("tlsKey", () -> Tls.pem(first.cert(), Path.of(text), null));
    assertFalse(message.contains(text.lines().toList().get(1)), message);
  }

  @Test
  void aSwapOfLinksTakesEffectAndHalfAnUpdateDoesNot() throws IOException {
    Path data = directory.resolve("..data");
    Files.createSymbolicLink(data, version("1", first.cert(), first.key()));
    Path cert = Files.createSymbolicLink(directory.resolve("tls.crt"), Path.of("..data/tls.crt"));
    Path key = Files.createSymbolicLink(directory.resolve("tls.key"), Path.of("..data/tls.key"));
    String address = listen(Tls.pem(cert, key, null));
    Tls client = Tls.pem(null, null, root.cert());
    assertEquals("CN=first", subjectAt(address, client));
    try (CapturedLog log = new CapturedLog(PemContext.class)) {
      write(cert, read(second.cert()));
      assertEquals("CN=first", subjectAt(address, client));
      assertTrue(log.records.getFirst().getMessage().contains("does not match"));
      Files.delete(data.resolve("tls.key"));
      assertEquals("CN=first", subjectAt(address, client));
    }
    Path next = directory.resolve("..next");
    Files.createSymbolicLink(next, version("2", second.cert(), second.key()));
    Files.move(next, data, ATOMIC_MOVE);
    assertEquals("CN=second", subjectAt(address, client));
  }

  @Test
  void propertiesApplyOnTopOfWhatTheBuilderWasGiven() {
    Tls files = Tls.pem(first.cert(), first.key(), null);
    Transport mutual =
        rig.transport(
            b -> b.properties(keys("tlsCa", root.cert(), "tlsClientAuth", true)).tls(files));
    assertTrue(mutual.tls().clientAuth());
    assertEquals("CN=first", subjectAt(listen(mutual.tls()), mutual.tls()));
    assertTrue(rig.transport(b -> b.properties(keys("tlsJvmDefaults", true))).tls().isEnabled());
  }

  @Test
  void settingsThatWouldSecureLessThanTheySayAreRefused() {
    assertRefused(
        "nothing turns TLS on",
        () -> rig.transport(b -> b.properties(keys("tlsClientAuth", true))));
    assertRefused("needs a certificate", () -> listen(Tls.pem(null, null, root.cert())));
    assertRefused(
        "no tlsCa", () -> listen(Tls.pem(first.cert(), first.key(), null).withClientAuth(true)));
  }

  private Path version(String name, Path cert, Path key) {
    write(directory.resolve(name + "/tls.crt"), read(cert));
    return write(directory.resolve(name + "/tls.key"), read(key)).getParent();
  }

  private String listen(Tls tls) {
    return transport.listen(rig.newAddress(), tls, new Probe()).address().toString();
  }

  private String subjectAt(String address, Tls tls) {
    Probe client = new Probe();
    transport.connect(address, tls, client);
    return client.connection().tlsIdentity().subject();
  }

  private static Properties keys(Object... pairs) {
    Properties properties = new Properties();
    for (int i = 0; i < pairs.length; i += 2) {
      properties.setProperty("rrdma.transport." + pairs[i], pairs[i + 1].toString());
    }
    return properties;
  }

  private static String assertRefused(String words, Executable call) {
    String message = assertThrows(IllegalArgumentException.class, call).getMessage();
    assertTrue(message.contains(words), message);
    return message;
  }
}

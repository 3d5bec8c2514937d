package io.rrdma.cli.echo;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.cli.Run;
import io.rrdma.reactor.RdmaServer;
import io.rrdma.testing.TestAuthority;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;

/** The options for TLS. In a command line here, a word in capitals stands for options or a file. */
@Tag("host")
class TlsOptionsTest {
  private static final Map<String, String[]> WORDS = new HashMap<>();

  @BeforeAll
  static void issueCertificates(@TempDir Path directory) {
    TestAuthority ours = new TestAuthority(directory, "ours");
    TestAuthority others = new TestAuthority(directory, "others");
    TestAuthority.Issued good = ours.issue("good", "IP:127.0.0.1,DNS:echo.test");
    define("GOOD", good);
    define("EXPIRED", ours.issueExpired("expired", TestAuthority.LOCAL));
    define("FOREIGN", others.issue("foreign", TestAuthority.LOCAL));
    WORDS.put("TRUST", new String[] {"--tls-ca", ours.cert().toString()});
    WORDS.put("CERT", new String[] {good.cert().toString()});
    WORDS.put("KEY", new String[] {good.key().toString()});
    WORDS.put("MISSING", new String[] {directory.resolve("missing.crt").toString()});
    WORDS.put("EMPTY", new String[] {""});
  }

  @ParameterizedTest
  @CsvSource({"GOOD, TRUST", "GOOD, TRUST --tls-server-name echo.test", "GOOD TRUST, GOOD TRUST"})
  void endsThatTrustEachOtherTalk(String server, String client) {
    Run run = ping(server, client);
    assertEquals(new Run(0, run.out(), ""), run);
    assertTrue(run.out().startsWith("3 round trips"), run.out());
  }

  @ParameterizedTest
  @CsvSource({
    "GOOD, TRUST --tls-server-name other.test, other.test",
    "EXPIRED, TRUST, has expired",
    "FOREIGN, TRUST, trust",
    "GOOD, '', The server requires TLS",
    "'', TRUST, The client requires TLS",
    "GOOD TRUST, TRUST, client certificate",
    "GOOD TRUST, EXPIRED TRUST, expired",
    "GOOD TRUST, FOREIGN TRUST, certificate"
  })
  void aRefusedHandshakeIsAFailureThatNamesItsCause(String server, String client, String cause) {
    assertFails(1, cause, ping(server, client));
  }

  @ParameterizedTest
  @CsvSource({
    "serve TRUST, add --tls-cert",
    "serve GOOD --tls-server-name a, --tls-server-name is for",
    "serve --tls-cert CERT, key",
    "ping --tls-key KEY, add --tls-cert",
    "ping --tls-server-name a, add --tls-ca",
    "ping --tls-ca KEY, good.key",
    "pipe --tls-ca MISSING, missing.crt",
    "pipe --tls-ca EMPTY, --tls-ca is empty"
  })
  void optionsOrFilesThatCannotWorkAreWrongUsage(String line, String cause) {
    assertFails(2, cause, Run.rrdma(words(line + " iwarp://127.0.0.1:0")));
  }

  @Test
  void aBareAddressNeverFallsBackToClearText() {
    try (RdmaServer server = new Echo("127.0.0.1:0").serve()) {
      assertFails(1, "requires TLS", Run.rrdma(words("ping TRUST " + server.address())));
    }
  }

  private static Run ping(String serverOptions, String clientOptions) {
    String[] options = words("iwarp://127.0.0.1:0 " + serverOptions);
    try (RdmaServer server = CommandLine.populateCommand(new Echo(""), options).serve()) {
      return Run.rrdma(words("ping --count 3 " + server.address() + " " + clientOptions));
    }
  }

  private static void define(String word, TestAuthority.Issued files) {
    WORDS.put(word, new String[] {"--tls-cert=" + files.cert(), "--tls-key=" + files.key()});
  }

  private static String[] words(String line) {
    return Stream.of(line.split(" "))
        .flatMap(word -> Stream.of(WORDS.getOrDefault(word, new String[] {word})))
        .toArray(String[]::new);
  }

  private static void assertFails(int exitCode, String cause, Run run) {
    assertEquals(new Run(exitCode, "", run.err()), run);
    assertEquals(1, run.err().lines().count(), run.err());
    assertTrue(run.err().contains(cause), run.err());
  }
}

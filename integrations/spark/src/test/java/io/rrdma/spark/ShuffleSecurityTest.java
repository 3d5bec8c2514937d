package io.rrdma.spark;

import static io.rrdma.spark.TestCluster.IWARP;
import static io.rrdma.spark.TestCluster.SECRET;
import static io.rrdma.spark.TestCluster.SERVER;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import io.rrdma.spark.node.ShuffleNode;
import io.rrdma.spark.wire.Figure;
import io.rrdma.spark.wire.Membership;
import io.rrdma.testing.TestAuthority;
import io.rrdma.testing.TestEngine;
import io.rrdma.testing.Wiretap;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ShuffleSecurityTest {
  private static final String FIRST = TestBlocks.name(0, 0);

  @TempDir Path directory;

  @ParameterizedTest
  @CsvSource({
    "a, secret, 1, a, other",
    "a, secret, 1, a, ''",
    "a, '', 1, a, secret",
    "a, secret, 1, b, secret",
    "a, '', 1, b, ''",
    "a, secret, 2, a, secret"
  })
  void onlyTheApplicationsOwnAreServed(
      String app, String secret, String serverId, String clientApp, String clientSecret)
      throws Exception {
    try (TestCluster cluster = new TestCluster(IWARP, directory)) {
      ShuffleNode server = cluster.node(new Membership(app, secret), cluster.blocks);
      cluster.addresses.put(SERVER, server.listen(serverId, "127.0.0.1", "127.0.0.1"));
      ShuffleNode client = cluster.node(new Membership(clientApp, clientSecret), cluster.blocks);
      new TestFetch(client, cluster.blocks.write(0, 100).keySet())
          .failure(FIRST, "another application's id or secret");
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theWireNeverShowsTheSecretAndWithTlsNoBlock(boolean secured) throws Exception {
    try (TestCluster cluster = new TestCluster(IWARP, directory)) {
      String[] settings = secured ? tls() : new String[0];
      cluster.server(settings);
      try (Wiretap tap = new Wiretap(cluster.serverPort())) {
        cluster.addresses.put(SERVER, tap.address());
        Map<String, byte[]> blocks = cluster.blocks.write(0, 1 << 20, 100);
        TestFetch.check(cluster.client(settings), blocks);
        assertFalse(tap.recording().contains(SECRET));
        for (byte[] block : blocks.values()) {
          assertEquals(!secured, tap.recording().contains(new String(block, 0, 16, ISO_8859_1)));
        }
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"auto", "shm", "iwarp"})
  void withTlsAllBlocksComeAsMessages(String engine) throws Exception {
    try (TestCluster cluster = new TestCluster(TestEngine.parse(engine), directory)) {
      String[] settings = tls();
      cluster.server(settings);
      ShuffleNode client = cluster.client(settings);
      TestFetch.check(client, cluster.blocks.write(0, 3 << 20));
      assertEquals(3 << 20, client.figures().get(Figure.BYTES_RECEIVED));
    }
  }

  @Test
  void aServerWithTlsServesNobodyInClear() throws Exception {
    try (TestCluster cluster = new TestCluster(IWARP, directory)) {
      cluster.server(tls());
      new TestFetch(cluster.client(), cluster.blocks.write(0, 100).keySet())
          .failure(FIRST, "requires TLS");
    }
  }

  private String[] tls() {
    TestAuthority authority = new TestAuthority(directory, "authority");
    TestAuthority.Issued issued = authority.issue("executor", TestAuthority.LOCAL);
    return new String[] {
      "spark.network.crypto.enabled=true",
      "transport.tlsCert=" + issued.cert(),
      "transport.tlsKey=" + issued.key(),
      "transport.tlsCa=" + authority.cert()
    };
  }
}

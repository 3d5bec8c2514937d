package io.rrdma.boot;

import static org.junit.jupiter.api.Assertions.assertNotSame;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.boot.RdmaProperties.Endpoint;
import io.rrdma.transport.tls.Tls;
import java.security.KeyStore;
import java.util.Map;
import java.util.Properties;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.Test;
import org.springframework.boot.ssl.DefaultSslBundleRegistry;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.SslStoreBundle;

/** What an SSL bundle must have. {@code .ci/run outside-boot} makes connections with bundles. */
class BundleTlsTest {
  private final DefaultSslBundleRegistry bundles = new DefaultSslBundleRegistry();

  BundleTlsTest() throws Exception {
    KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
    store.load(null, null);
    bundles.registerBundle("both", SslBundle.of(SslStoreBundle.of(store, null, store)));
    bundles.registerBundle("key", SslBundle.of(SslStoreBundle.of(store, null, null)));
    bundles.registerBundle("trust", SslBundle.of(SslStoreBundle.of(null, null, store)));
  }

  @Test
  void theContextChangesWithItsOwnBundleAlone() {
    Tls tls = forServer("both", Map.of());
    SSLContext first = tls.context();
    bundles.updateBundle("key", bundles.getBundle("key"));
    assertSame(first, tls.context());
    bundles.updateBundle("both", bundles.getBundle("both"));
    assertNotSame(first, tls.context());
  }

  @Test
  void aServerNeedsAKeyAndForClientCertificatesATruststore() {
    assertRefused("has no key", "trust", Map.of());
    assertRefused("has no truststore", "key", Map.of("rrdma.server.tlsClientAuth", "true"));
    assertTrue(forServer("key", Map.of()).isEnabled());
  }

  @Test
  void neitherABundleNorASettingSilentlyOverridesTheOther() {
    assertRefused("tls-ca is set too", "both", Map.of("rrdma.server.tlsCa", "ca.crt"));
    assertRefused(
        "rrdma.transport.tls-client-auth is set too",
        "both",
        Map.of("rrdma.transport.tlsClientAuth", "true"));
  }

  private Tls forServer(String bundle, Map<String, String> settings) {
    Properties properties = new Properties();
    properties.putAll(settings);
    return BundleTls.of(new Endpoint("rrdma.server", "", bundle, properties), true, bundles);
  }

  private void assertRefused(String text, String bundle, Map<String, String> settings) {
    String message =
        assertThrows(Misconfiguration.class, () -> forServer(bundle, settings)).getMessage();
    assertTrue(message.contains(text), message);
  }
}

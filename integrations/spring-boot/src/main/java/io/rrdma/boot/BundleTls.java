package io.rrdma.boot;

import io.rrdma.boot.RdmaProperties.Endpoint;
import io.rrdma.transport.tls.Tls;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Pattern;
import javax.net.ssl.SSLContext;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.ssl.NoSuchSslBundleException;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.boot.ssl.SslStoreBundle;

/** TLS from one of Spring's SSL bundles. After a reload, new connections use the new bundle. */
final class BundleTls {
  private static final Log LOG = LogFactory.getLog(BundleTls.class);

  /** The settings that would take the bundle's place, and those that it would silently override. */
  private static final Pattern RIVALS =
      Pattern.compile("rrdma\\.(\\w+\\.tls(Cert|Key|Ca|JvmDefaults)|transport\\.tls.*)");

  private BundleTls() {}

  static Tls of(Endpoint endpoint, boolean serves, @Nullable SslBundles bundles) {
    String name = endpoint.bundle();
    String what = endpoint.prefix() + ".ssl.bundle is '" + name + "'";
    String define = "Define it under spring.ssl.bundle.pem or spring.ssl.bundle.jks";
    if (bundles == null) {
      throw new Misconfiguration(what + ", but the application has no SSL bundles", define);
    }
    SslBundle bundle;
    try {
      bundle = bundles.getBundle(name);
    } catch (NoSuchSslBundleException e) {
      throw new Misconfiguration(
          what + ", but there is no such SSL bundle",
          define + ", or choose from " + bundles.getBundleNames(),
          e);
    }
    for (String key : endpoint.settings().stringPropertyNames()) {
      boolean isSet = !List.of("", "false").contains(endpoint.settings().getProperty(key));
      if (isSet && RIVALS.matcher(key).matches()) {
        throw new Misconfiguration(
            what + ", but " + dashed(key) + " is set too",
            "Take the certificates from one place, and put TLS's other keys beside the bundle's");
      }
    }
    if (serves) {
      checkStores(what, bundle.getStores(), endpoint);
    }
    if (bundle.getOptions().isSpecified()) {
      LOG.warn(what + ", whose options do not apply: it gets TLS 1.3 with the JVM's ciphers");
    }
    AtomicReference<SSLContext> context = new AtomicReference<>(bundle.createSslContext());
    bundles.addBundleUpdateHandler(name, renewed -> context.set(renewed.createSslContext()));
    return Tls.of(context::get);
  }

  private static String dashed(String key) {
    return key.replaceAll("[A-Z]", "-$0").toLowerCase(Locale.ROOT);
  }

  /** A bundle that has neither store brings its own managers, which cannot be looked into. */
  private static void checkStores(String what, SslStoreBundle stores, Endpoint server) {
    if (stores.getKeyStore() == null && stores.getTrustStore() != null) {
      throw new Misconfiguration(
          what + ", which has no key", "Give the bundle a keystore with the server's certificate");
    }
    boolean checksClients =
        Boolean.parseBoolean(server.settings().getProperty("rrdma.server.tlsClientAuth"));
    if (checksClients && stores.getKeyStore() != null && stores.getTrustStore() == null) {
      throw new Misconfiguration(
          what + ", which has no truststore, so any public authority's certificate would get in",
          "Give the bundle a truststore with the authority that signs the clients' certificates");
    }
  }
}

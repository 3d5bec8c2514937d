package io.rrdma.cli.echo;

import io.rrdma.cli.console.CommandFailure;
import java.util.Properties;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/**
 * A mixin for TLS at either end of the echo service. Each option stands for a system property, and
 * overrides it. The library reads the files.
 */
final class TlsOptions {
  @Option(
      names = "--tls-cert",
      paramLabel = "FILE",
      description = "Use TLS, with this end's certificate and then its issuers', as PEM.")
  private @Nullable String cert;

  @Option(
      names = "--tls-key",
      paramLabel = "FILE",
      description = "That certificate's private key. Default: it is in the same file.")
  private @Nullable String key;

  @Option(
      names = "--tls-ca",
      paramLabel = "FILE",
      description =
          "Use TLS, and trust only these authorities. 'serve' then demands a client certificate.")
  private @Nullable String ca;

  @Option(
      names = "--tls-server-name",
      paramLabel = "HOST",
      description = "For a client: the name in the server's certificate. Default: the address's.")
  private @Nullable String name;

  Properties forServer(Properties settings) {
    if (name != null) {
      throw CommandFailure.usage(
          "--tls-server-name is for 'ping' and 'pipe': a server checks no name");
    }
    if (ca != null && cert == null) {
      throw CommandFailure.usage("A server with TLS needs a certificate: add --tls-cert");
    }
    // A server trusts an authority for nothing else than its clients' certificates.
    put(settings, "rrdma.server.tlsClientAuth", ca == null ? null : "true", "--tls-ca");
    return withFiles(settings, "rrdma.server.");
  }

  Properties forClient(Properties settings) {
    if (name != null && cert == null && ca == null) {
      throw CommandFailure.usage("--tls-server-name does not turn TLS on: add --tls-ca");
    }
    put(settings, "rrdma.client.tlsServerName", name, "--tls-server-name");
    return withFiles(settings, "rrdma.client.");
  }

  private Properties withFiles(Properties settings, String prefix) {
    if (key != null && cert == null) {
      throw CommandFailure.usage("--tls-key needs its certificate: add --tls-cert");
    }
    put(settings, prefix + "tlsCert", cert, "--tls-cert");
    put(settings, prefix + "tlsKey", key, "--tls-key");
    put(settings, prefix + "tlsCa", ca, "--tls-ca");
    return settings;
  }

  private static void put(Properties all, String property, @Nullable String value, String option) {
    if (value == null) {
      return;
    }
    if (value.isBlank()) {
      // As an unset shell variable gives. The property would take it for "no TLS".
      throw CommandFailure.usage(option + " is empty: give it a value, or leave it out");
    }
    all.keySet().removeIf(given -> given.toString().equalsIgnoreCase(property));
    all.setProperty(property, value);
  }
}

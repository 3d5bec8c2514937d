package io.rrdma.transport.tls;

import java.security.NoSuchAlgorithmException;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;

/** The JVM's default context, whose stores {@code javax.net.ssl.*} names. */
record JvmStores(SSLContext context) implements Supplier<SSLContext> {
  static JvmStores load() {
    try {
      return new JvmStores(SSLContext.getDefault());
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalArgumentException(
          "tlsJvmDefaults is set, but the JVM's stores cannot be read: check javax.net.ssl.*", e);
    }
  }

  @Override
  public SSLContext get() {
    return context;
  }

  static boolean trustPublicAuthorities() {
    return System.getProperty("javax.net.ssl.trustStore") == null;
  }
}

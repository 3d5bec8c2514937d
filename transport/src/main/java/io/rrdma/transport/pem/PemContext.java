package io.rrdma.transport.pem;

import io.rrdma.verbs.report.ErrorLog;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.function.Supplier;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/**
 * The context that some PEM files make now. Each call reads them again, which costs little beside a
 * handshake, and sees every kind of replacement, whatever it does to links and times. Any thread
 * may call.
 */
public final class PemContext implements Supplier<SSLContext> {
  private record Contents(@Nullable PemFile cert, @Nullable PemFile key, @Nullable PemFile ca) {}

  private final ErrorLog errors = new ErrorLog(PemContext.class);
  private final @Nullable Path cert;
  private final @Nullable Path key;
  private final @Nullable Path ca;
  private Contents contents;
  private SSLContext context;

  /** Reads the files, or throws an {@link IllegalArgumentException} that names the bad one. */
  public PemContext(@Nullable Path cert, @Nullable Path key, @Nullable Path ca) {
    if (cert == null && key != null) {
      throw new IllegalArgumentException("tlsKey is set, but no tlsCert: set both");
    }
    this.cert = cert;
    this.key = key;
    this.ca = ca;
    contents = new Contents(read("tlsCert", cert), read("tlsKey", key), read("tlsCa", ca));
    context = build(contents);
  }

  public @Nullable Path cert() {
    return cert;
  }

  public @Nullable Path key() {
    return key;
  }

  public @Nullable Path ca() {
    return ca;
  }

  @Override
  public synchronized SSLContext get() {
    try {
      Contents now = new Contents(reread(contents.cert), reread(contents.key), reread(contents.ca));
      if (!now.equals(contents)) {
        context = build(now);
        contents = now;
      }
    } catch (IllegalArgumentException e) {
      errors.reportBriefly(
          "The TLS files have changed and are of no use, so the last good ones stay", e);
    }
    return context;
  }

  @Override
  public String toString() {
    return "cert=%s key=%s ca=%s".formatted(cert, key, ca);
  }

  private static @Nullable PemFile read(String setting, @Nullable Path path) {
    return path == null ? null : PemFile.read(setting, path);
  }

  /** A pipe can be read only once. */
  private static @Nullable PemFile reread(@Nullable PemFile file) {
    return file == null || (Files.exists(file.path()) && !Files.isRegularFile(file.path()))
        ? file
        : PemFile.read(file.setting(), file.path());
  }

  private static SSLContext build(Contents files) {
    try {
      SSLContext made = SSLContext.getInstance("TLSv1.3");
      made.init(keys(files), files.ca == null ? null : trust(files.ca), null);
      return made;
    } catch (GeneralSecurityException | IOException e) {
      throw new IllegalArgumentException("The JDK refuses " + files + ": " + e.getMessage(), e);
    }
  }

  private static KeyManager[] keys(Contents files) {
    if (files.cert == null) {
      return new KeyManager[0];
    }
    List<X509Certificate> chain = files.cert.certificates();
    PemFile holder = files.key == null ? files.cert : files.key;
    return new KeyManager[] {new SoleKeyManager(chain, PemKey.read(holder, chain.getFirst()))};
  }

  private static TrustManager[] trust(PemFile file) throws GeneralSecurityException, IOException {
    KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
    store.load(null, null);
    for (X509Certificate issuer : file.certificates()) {
      store.setCertificateEntry("ca" + store.size(), issuer);
    }
    TrustManagerFactory factory =
        TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    factory.init(store);
    return factory.getTrustManagers();
  }
}

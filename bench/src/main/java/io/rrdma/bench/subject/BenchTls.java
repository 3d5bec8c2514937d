package io.rrdma.bench.subject;

import io.rrdma.cli.console.CommandFailure;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLSession;
import javax.net.ssl.TrustManagerFactory;
import org.agrona.IoUtil;

/**
 * The TLS that every contestant has: one version, one cipher, and a certificate that the server
 * makes for the run and that its client checks.
 */
public final class BenchTls {
  /** A server's key, and its certificate as text. */
  public record ServerKey(KeyManagerFactory managers, String certificate) {
    /** What the client is given in place of a plain address. */
    public String announce(Object address) {
      return address + " " + certificate;
    }
  }

  public static final String HOST = "localhost";
  public static final String PROTOCOL = "TLSv1.3";

  /** BoringSSL's choice, which cannot be changed. */
  private static final String CIPHER = "TLS_AES_128_GCM_SHA256";

  /** They leave the JDK's TLS no other cipher. */
  public static final List<String> JVM_OPTIONS =
      List.of("-Djdk.tls.client.cipherSuites=" + CIPHER, "-Djdk.tls.server.cipherSuites=" + CIPHER);

  private static final String PASSWORD = "for-one-run";

  private BenchTls() {}

  public static ServerKey newServerKey() throws IOException, GeneralSecurityException {
    Path directory = Files.createTempDirectory("rrdma-bench-");
    try {
      Path file = directory.resolve("server.p12");
      keytool(file);
      KeyStore store = KeyStore.getInstance(file.toFile(), PASSWORD.toCharArray());
      KeyManagerFactory managers =
          KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
      managers.init(store, PASSWORD.toCharArray());
      byte[] certificate = store.getCertificate(HOST).getEncoded();
      return new ServerKey(managers, Base64.getEncoder().encodeToString(certificate));
    } finally {
      IoUtil.delete(directory.toFile(), true);
    }
  }

  /** The address in what a server has announced, with or without TLS. */
  public static String addressIn(String announced) {
    return announced.split(" ", 2)[0];
  }

  /** Trusts the certificate in what a server has announced, and no other. */
  public static TrustManagerFactory trusting(String announced)
      throws IOException, GeneralSecurityException {
    byte[] encoded = Base64.getDecoder().decode(announced.split(" ", 2)[1]);
    KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
    store.load(null, null);
    store.setCertificateEntry(
        HOST,
        CertificateFactory.getInstance("X.509")
            .generateCertificate(new ByteArrayInputStream(encoded)));
    TrustManagerFactory managers =
        TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    managers.init(store);
    return managers;
  }

  /** Fails the run if a contestant has agreed on anything else than the others. */
  public static void check(SSLSession session, Meter meter) {
    String agreed = session.getProtocol() + " " + session.getCipherSuite();
    if (!agreed.equals(PROTOCOL + " " + CIPHER)) {
      meter.fail(new CommandFailure("It uses %s, and the others %s".formatted(agreed, CIPHER)));
    }
  }

  private static void keytool(Path store) throws IOException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "keytool").toString());
    command.addAll(List.of("-J-XX:TieredStopAtLevel=1", "-genkeypair", "-keyalg", "EC"));
    command.addAll(List.of("-alias", HOST, "-dname", "CN=" + HOST));
    command.addAll(List.of("-ext", "san=dns:" + HOST + ",ip:127.0.0.1"));
    command.addAll(List.of("-keystore", store.toString(), "-storepass", PASSWORD));
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    if (process.onExit().join().exitValue() != 0) {
      throw new CommandFailure("keytool made no certificate: " + output);
    }
  }
}

package io.rrdma.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A certificate authority that {@code openssl} runs in a directory, which the test deletes. */
public final class TestAuthority {
  /** What tests connect to. */
  public static final String LOCAL = "DNS:localhost,IP:127.0.0.1";

  private static final String P256 = "-algorithm EC -pkeyopt ec_paramgen_curve:P-256";
  private static final String VALID = "-days 2";
  private static final String EXPIRED = "-startdate 20200101000000Z -enddate 20200102000000Z";
  private static final String AUTHORITY = "basicConstraints=critical,CA:TRUE";

  /** A certificate, with those of the authorities between it and the root, and its key. */
  public record Issued(Path cert, Path key) {}

  private final Path directory;
  private final Issued own;
  private final String chain;

  /** Makes a root. */
  public TestAuthority(Path parent, String name) {
    directory = prepare(parent.resolve(name));
    own = new Issued(directory.resolve("ca.crt"), directory.resolve("ca.key"));
    chain = "";
    openssl("genpkey " + P256 + " -out ca.key");
    openssl(
        "req -config ca.cnf -x509 -key ca.key -subj /CN=%s -addext %s -out ca.crt %s"
            .formatted(name, AUTHORITY, VALID));
  }

  private TestAuthority(Path directory, Issued own) {
    this.directory = prepare(directory);
    this.own = own;
    chain = read(own.cert);
  }

  public Path cert() {
    return own.cert;
  }

  public TestAuthority intermediate(String name) {
    return new TestAuthority(directory.resolve(name), sign(name, newKey(name), AUTHORITY, VALID));
  }

  /** {@code names} is as openssl takes them, such as {@link #LOCAL}. */
  public Issued issue(String name, String names) {
    return issue(name, names, newKey(name));
  }

  public Issued issue(String name, String names, Path key) {
    return sign(name, key, "subjectAltName=" + names, VALID);
  }

  public Issued issueExpired(String name, String names) {
    return sign(name, newKey(name), "subjectAltName=" + names, EXPIRED);
  }

  /** Runs {@code openssl} in the authority's directory, and returns that. */
  public Path openssl(String arguments) {
    List<String> command = new ArrayList<>(List.of("openssl"));
    command.addAll(List.of(arguments.split(" ")));
    try (Program program = new Program(new ProcessBuilder(command).directory(directory.toFile()))) {
      program.awaitSuccess();
    }
    return directory;
  }

  public static String read(Path file) {
    try {
      return Files.readString(file);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static Path write(Path file, String text) {
    try {
      Files.createDirectories(file.getParent());
      return Files.writeString(file, text);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Path newKey(String name) {
    return openssl("genpkey " + P256 + " -out " + name + ".key").resolve(name + ".key");
  }

  private Issued sign(String name, Path key, String extension, String dates) {
    openssl(
        "req -config ca.cnf -new -key %s -subj /CN=%s -addext %s -out request.csr"
            .formatted(directory.relativize(key), name, extension));
    openssl(
        "ca -config ca.cnf -batch -notext -cert %s -keyfile %s -in request.csr -out %s.crt %s"
            .formatted(directory.relativize(own.cert), directory.relativize(own.key), name, dates));
    Path cert = directory.resolve(name + ".crt");
    return new Issued(write(cert, read(cert) + chain), key);
  }

  private static Path prepare(Path directory) {
    write(directory.resolve("index"), "");
    write(
        directory.resolve("ca.cnf"),
        """
        [req]
        distinguished_name = any
        [ca]
        default_ca = own
        [own]
        database = index
        new_certs_dir = .
        rand_serial = yes
        unique_subject = no
        default_md = sha256
        copy_extensions = copy
        policy = any
        [any]
        commonName = supplied
        """);
    return directory;
  }
}

package io.rrdma.transport.pem;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;

import io.rrdma.verbs.report.Text;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What a PEM file held when it was read. Text around its blocks is ignored. Each error is an {@link
 * IllegalArgumentException} that names the setting and the file, and quotes nothing from it.
 */
record PemFile(String setting, Path path, String text) {
  private static final int MOST_BYTES = 8 << 20;
  private static final Pattern BEGIN = Pattern.compile("-----BEGIN ([A-Z0-9 ]{1,64})-----");

  record Block(String label, String body) {}

  static PemFile read(String setting, Path path) {
    if (path.toString().contains("-----BEGIN")) {
      throw new IllegalArgumentException(setting + " holds PEM text, but must be a file's path");
    }
    PemFile unread = new PemFile(setting, path, "");
    try (InputStream in = Files.newInputStream(path)) {
      byte[] bytes = in.readNBytes(MOST_BYTES + 1);
      if (bytes.length > MOST_BYTES) {
        throw unread.refusal("is longer than 8 MiB", null);
      }
      boolean wide = bytes.length > 1 && (bytes[0] & 0xFE) == 0xFE && (bytes[0] ^ bytes[1]) == 1;
      return new PemFile(setting, path, new String(bytes, wide ? UTF_16 : ISO_8859_1));
    } catch (NoSuchFileException e) {
      throw unread.refusal("does not exist", e);
    } catch (AccessDeniedException e) {
      throw unread.refusal("may not be read by this user", e);
    } catch (IOException e) {
      throw unread.refusal("cannot be read: " + e.getMessage(), e);
    }
  }

  /** The blocks whose label ends like this, in order. */
  List<Block> blocks(String kind) {
    List<Block> found = new ArrayList<>();
    for (Matcher begin = BEGIN.matcher(text); begin.find(); ) {
      String label = begin.group(1);
      int end = text.indexOf("-----", begin.end());
      if (end < 0 || !text.startsWith("-----END " + label + "-----", end)) {
        throw refusal("is cut off: its " + label + " has no END line", null);
      }
      if (label.endsWith(kind)) {
        found.add(new Block(label, text.substring(begin.end(), end)));
      }
    }
    return found;
  }

  byte[] decode(Block block) {
    try {
      return Base64.getDecoder().decode(block.body.replaceAll("\\s", ""));
    } catch (IllegalArgumentException e) {
      throw refusal("has a " + block.label + " that is not Base64", null);
    }
  }

  /** At least one. */
  List<X509Certificate> certificates() {
    List<X509Certificate> found = new ArrayList<>();
    try {
      CertificateFactory factory = CertificateFactory.getInstance("X.509");
      for (Block block : blocks("CERTIFICATE")) {
        found.add(
            (X509Certificate) factory.generateCertificate(new ByteArrayInputStream(decode(block))));
      }
    } catch (CertificateException e) {
      throw refusal("has a malformed certificate: " + e.getMessage(), e);
    }
    if (found.isEmpty()) {
      throw refusal("has no BEGIN CERTIFICATE line: give a certificate in PEM", null);
    }
    return found;
  }

  IllegalArgumentException refusal(String what, @Nullable Throwable cause) {
    return new IllegalArgumentException(Text.printable(this + " " + what), cause);
  }

  @Override
  public String toString() {
    return setting + " " + path;
  }
}

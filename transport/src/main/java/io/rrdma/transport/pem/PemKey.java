package io.rrdma.transport.pem;

import java.io.ByteArrayOutputStream;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;
import java.security.cert.X509Certificate;
import java.security.interfaces.RSAKey;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.Arrays;
import java.util.List;
import java.util.Set;

/**
 * Reads a certificate's private key. The JDK reads PKCS#8 alone. That is an envelope which names an
 * algorithm around the older forms, PKCS#1 and SEC 1, so those are put into one.
 */
final class PemKey {
  private static final Set<String> ALGORITHMS = Set.of("RSA", "RSASSA-PSS", "EC", "EdDSA");
  private static final int SEQUENCE = 0x30;
  private static final int OCTET_STRING = 0x04;
  private static final byte[] VERSION_0 = {0x02, 0x01, 0x00};

  private PemKey() {}

  static PrivateKey read(PemFile file, X509Certificate certificate) {
    List<PemFile.Block> keys = file.blocks("PRIVATE KEY");
    if (keys.size() != 1) {
      throw file.refusal(
          keys.isEmpty()
              ? "has no BEGIN PRIVATE KEY line: set tlsKey to the certificate's key, in PEM"
              : "has several private keys: keep the certificate's alone",
          null);
    }
    PemFile.Block block = keys.getFirst();
    if (block.label().startsWith("ENCRYPTED") || block.body().contains("Proc-Type:")) {
      throw file.refusal(
          "has an encrypted key: decrypt it with `openssl pkey`, or give an SSLContext", null);
    }
    PublicKey shown = certificate.getPublicKey();
    if (!ALGORITHMS.contains(shown.getAlgorithm())) {
      throw file.refusal(
          "is for a certificate of " + shown.getAlgorithm() + ": use RSA, EC or Ed25519", null);
    }
    byte[] pkcs8 =
        switch (block.label()) {
          case "PRIVATE KEY" -> file.decode(block);
          case "RSA PRIVATE KEY", "EC PRIVATE KEY" ->
              element(
                  SEQUENCE, VERSION_0, algorithm(shown), element(OCTET_STRING, file.decode(block)));
          default -> throw file.refusal("has an " + block.label() + ": convert it to PKCS#8", null);
        };
    GeneralSecurityException failure = null;
    try {
      PrivateKey key =
          KeyFactory.getInstance(shown.getAlgorithm())
              .generatePrivate(new PKCS8EncodedKeySpec(pkcs8));
      if (arePair(key, shown)) {
        return key;
      }
    } catch (GeneralSecurityException e) {
      failure = e;
    }
    throw file.refusal(
        "has a key that does not match the first certificate of tlsCert, or that the JDK cannot use",
        failure);
  }

  private static boolean arePair(PrivateKey key, PublicKey shown) throws GeneralSecurityException {
    if (key instanceof RSAKey own && shown instanceof RSAKey other) {
      return own.getModulus().equals(other.getModulus());
    }
    Signature signature =
        Signature.getInstance(key.getAlgorithm().equals("EC") ? "SHA256withECDSA" : "EdDSA");
    signature.initSign(key);
    signature.update(VERSION_0);
    byte[] signed = signature.sign();
    signature.initVerify(shown);
    signature.update(VERSION_0);
    return signature.verify(signed);
  }

  /** The algorithm with its curve, which is the first member of a public key's encoding. */
  private static byte[] algorithm(PublicKey key) {
    byte[] der = key.getEncoded();
    int start = headerBytes(der, 0);
    int header = headerBytes(der, start);
    int length = 0;
    for (int i = header == 2 ? 1 : 2; i < header; i++) {
      length = length << 8 | Byte.toUnsignedInt(der[start + i]);
    }
    return Arrays.copyOfRange(der, start, start + header + length);
  }

  private static int headerBytes(byte[] der, int at) {
    return 2 + (der[at + 1] < 0 ? der[at + 1] & 0x7F : 0);
  }

  private static byte[] element(int tag, byte[]... members) {
    int length = Arrays.stream(members).mapToInt(member -> member.length).sum();
    int digits = length < 0x80 ? 0 : Integer.BYTES - Integer.numberOfLeadingZeros(length) / 8;
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    out.write(tag);
    out.write(digits == 0 ? length : 0x80 | digits);
    for (int i = digits - 1; i >= 0; i--) {
      out.write(length >> (8 * i));
    }
    Arrays.stream(members).forEach(out::writeBytes);
    return out.toByteArray();
  }
}

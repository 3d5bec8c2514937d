package io.rrdma.spark.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** Proves that an end belongs to an application, without sending the application's secret. */
public final class Membership {
  /** The length of a nonce and of a proof. */
  public static final int BYTES = 32;

  private static final String ALGORITHM = "HmacSHA256";
  private static final SecureRandom RANDOM = new SecureRandom();

  private final SecretKeySpec key;

  /** The secret is empty for an application that does not authenticate. */
  public Membership(String appId, String secret) {
    key = new SecretKeySpec((appId + '\0' + secret).getBytes(UTF_8), ALGORITHM);
  }

  public static byte[] nonce() {
    byte[] nonce = new byte[BYTES];
    RANDOM.nextBytes(nonce);
    return nonce;
  }

  /**
   * The proof for one record of one connection. It covers the serving executor's id, since another
   * may have taken over its port.
   */
  public byte[] proof(int recordType, byte[] serverNonce, byte[] clientNonce, String executorId) {
    try {
      Mac mac = Mac.getInstance(ALGORITHM);
      mac.init(key);
      mac.update((byte) recordType);
      mac.update(serverNonce);
      mac.update(clientNonce);
      return mac.doFinal(executorId.getBytes(UTF_8));
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("This JVM has no " + ALGORITHM, e);
    }
  }
}

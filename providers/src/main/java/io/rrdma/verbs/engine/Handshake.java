package io.rrdma.verbs.engine;

/**
 * What one side says when it connects or accepts. A handshake that was received is already turned
 * to the receiver's view: its initiator depth is the most that the receiver may use.
 *
 * @param privateData InfiniBand pads it with zeros, so it must carry its own length
 * @param rnrRetries how often the peer repeats a send that finds no receive; 7 is for ever
 */
@SuppressWarnings("ArrayRecordComponent") // Passed along once, and never compared.
public record Handshake(
    byte[] privateData, int initiatorDepth, int responderResources, int retries, int rnrRetries) {
  /** InfiniBand's limit for a request. Every engine carries this much. */
  public static final int MAX_CONNECT_BYTES = 56;

  /** InfiniBand's limit for an accept. */
  public static final int MAX_ACCEPT_BYTES = 196;

  /** InfiniBand's limit for a rejection. */
  public static final int MAX_REJECT_BYTES = 148;

  public Handshake withPrivateData(byte[] data) {
    return new Handshake(data, initiatorDepth, responderResources, retries, rnrRetries);
  }

  public Handshake withDepths(int initiator, int responder) {
    return new Handshake(privateData, initiator, responder, retries, rnrRetries);
  }

  public Handshake withRetries(int count, int rnrCount) {
    return new Handshake(privateData, initiatorDepth, responderResources, count, rnrCount);
  }

  /** Lowers the read depths to these limits. */
  public Handshake within(int initiator, int responder) {
    return withDepths(Math.min(initiatorDepth, initiator), Math.min(responderResources, responder));
  }
}

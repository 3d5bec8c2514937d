package io.rrdma.cm;

import io.rrdma.verbs.DeviceAttributes;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.engine.Handshake;

/**
 * What one side says when it connects or accepts. In an event the read depths are turned to the
 * receiver's view: the initiator depth is the most that the receiver may use. Immutable.
 */
public final class ConnectParameters {
  private static final ConnectParameters DEFAULTS =
      new ConnectParameters(new Handshake(new byte[0], 16, 16, 7, 7));

  private final Handshake terms;

  ConnectParameters(Handshake terms) {
    this.terms = terms;
  }

  /** No private data, read depths of 16, and 7 retries of each kind. */
  public static ConnectParameters defaults() {
    return DEFAULTS;
  }

  /**
   * Sets bytes for the peer: at most 56 to connect, and 196 to accept. InfiniBand and RoCE pad them
   * with zeros, so they must tell their own length.
   */
  public ConnectParameters withPrivateData(byte[] data) {
    checkLength(data, Handshake.MAX_ACCEPT_BYTES, "An accept");
    return new ConnectParameters(terms.withPrivateData(data.clone()));
  }

  /**
   * Sets how many reads and atomics this side issues, and serves, at once. Each is from 0 to 255,
   * and is lowered to what the device and the peer allow.
   */
  public ConnectParameters withReadDepths(int initiator, int responder) {
    checkRange("initiator depth", initiator, 255);
    checkRange("responder resources", responder, 255);
    return new ConnectParameters(terms.withDepths(initiator, responder));
  }

  /** Sets how often an unacknowledged packet is repeated, from 0 to 7. iWARP ignores it. */
  public ConnectParameters withRetries(int count) {
    return new ConnectParameters(
        terms.withRetries(checkRange("retries", count, 7), terms.rnrRetries()));
  }

  /**
   * Sets how often the peer repeats a send that finds no receive, from 0 to 7, where 7 is for ever.
   * iWARP never repeats one.
   */
  public ConnectParameters withRnrRetries(int count) {
    return new ConnectParameters(
        terms.withRetries(terms.retries(), checkRange("RNR retries", count, 7)));
  }

  /** A copy of the private data. */
  public byte[] privateData() {
    return terms.privateData().clone();
  }

  public int initiatorDepth() {
    return terms.initiatorDepth();
  }

  public int responderResources() {
    return terms.responderResources();
  }

  Handshake toRequest(DeviceAttributes device) {
    checkLength(terms.privateData(), Handshake.MAX_CONNECT_BYTES, "A connection request");
    return terms.within(device.maxInitiatorDepth(), device.maxResponderResources());
  }

  Handshake toAnswer(DeviceAttributes device, Handshake request) {
    return terms
        .within(device.maxInitiatorDepth(), device.maxResponderResources())
        .within(request.initiatorDepth(), request.responderResources());
  }

  static void checkLength(byte[] data, int max, String carrier) {
    if (data.length > max) {
      throw new RdmaException(
          RdmaException.Reason.INVALID_ARGUMENT,
          "%s carries at most %d bytes of private data, not %d: send the rest once connected"
              .formatted(carrier, max, data.length));
    }
  }

  static int checkRange(String name, int value, int max) {
    if (value < 0 || value > max) {
      throw new IllegalArgumentException(
          "The " + name + " must be from 0 to " + max + ", not " + value);
    }
    return value;
  }
}

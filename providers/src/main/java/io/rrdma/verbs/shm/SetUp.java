package io.rrdma.verbs.shm;

import io.rrdma.verbs.engine.Handshake;
import io.rrdma.verbs.soft.SoftFault;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A message between two endpoints. It travels in the ring, and so keeps its place among the data.
 *
 * @param text the listener's name in a request, and a port's address in a redirection
 * @param detail the sender's scope, or in a disconnect the code of a fault
 */
@SuppressWarnings("EnumOrdinal") // Layout.VERSION covers the order.
record SetUp(Step step, String text, int queuePair, int detail, Handshake handshake) {
  enum Step {
    REQUEST,
    /** A request that a listener has passed on to one that joined it. */
    REDIRECTED_REQUEST,
    REDIRECT,
    NO_LISTENER,
    REJECT,
    ACCEPT,
    READY,
    DISCONNECT
  }

  static final Handshake NO_HANDSHAKE = new Handshake(new byte[0], 0, 0, 0, 0);

  private static final int FIXED_BYTES = 14;

  static SetUp of(Step step) {
    return new SetUp(step, "", 0, 0, NO_HANDSHAKE);
  }

  static SetUp redirectTo(PortAddress share) {
    return new SetUp(Step.REDIRECT, share.toString(), 0, 0, NO_HANDSHAKE);
  }

  static byte code(@Nullable SoftFault fault) {
    return (byte) (fault == null ? 0 : fault.ordinal() + 1);
  }

  static @Nullable SoftFault fault(int code) {
    return code < 1 || code > SoftFault.values().length ? null : SoftFault.values()[code - 1];
  }

  /** Decodes a message, with the read depths turned to the receiver's view. */
  static SetUp decode(byte[] bytes) {
    ByteBuffer in = ByteBuffer.wrap(bytes);
    Step step = Step.values()[in.get()];
    int queuePair = in.getInt();
    int detail = in.getInt();
    int responderResources = in.get() & 0xff;
    int initiatorDepth = in.get() & 0xff;
    int retries = in.get();
    int rnrRetries = in.get();
    int textBytes = in.get();
    String text = new String(bytes, FIXED_BYTES, textBytes, StandardCharsets.US_ASCII);
    byte[] privateData = Arrays.copyOfRange(bytes, FIXED_BYTES + textBytes, bytes.length);
    return new SetUp(
        step,
        text,
        queuePair,
        detail,
        new Handshake(privateData, initiatorDepth, responderResources, retries, rnrRetries));
  }

  byte[] encode() {
    ByteBuffer out =
        ByteBuffer.allocate(FIXED_BYTES + text.length() + handshake.privateData().length);
    out.put((byte) step.ordinal()).putInt(queuePair).putInt(detail);
    out.put((byte) handshake.initiatorDepth()).put((byte) handshake.responderResources());
    out.put((byte) handshake.retries()).put((byte) handshake.rnrRetries());
    out.put((byte) text.length()).put(text.getBytes(StandardCharsets.US_ASCII));
    return out.put(handshake.privateData()).array();
  }
}

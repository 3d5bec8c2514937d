package io.rrdma.verbs.iwarp.wire;

import java.util.Arrays;
import java.util.Locale;

/** Why a stream ends: the layer, error type and code of a Terminate message. */
public enum Terminate {
  LOCAL_CATASTROPHE(0, 0, 0),
  SOURCE_KEY_INVALID(0, 1, 0),
  SOURCE_OUT_OF_BOUNDS(0, 1, 1),
  ACCESS_DENIED(0, 1, 2),
  SOURCE_KEY_OF_ANOTHER_STREAM(0, 1, 3),
  SOURCE_ADDRESS_WRAPS(0, 1, 4),
  CANNOT_INVALIDATE(0, 1, 9),
  BAD_RDMAP_VERSION(0, 2, 5),
  UNEXPECTED_OPCODE(0, 2, 6),
  STREAM_CATASTROPHE(0, 2, 7),
  MALFORMED_MESSAGE(0, 2, 0xFF),
  KEY_INVALID(1, 1, 0),
  OUT_OF_BOUNDS(1, 1, 1),
  KEY_OF_ANOTHER_STREAM(1, 1, 2),
  ADDRESS_WRAPS(1, 1, 3),
  BAD_TAGGED_DDP_VERSION(1, 1, 4),
  BAD_QUEUE_NUMBER(1, 2, 1),
  NO_RECEIVE_POSTED(1, 2, 2),
  BAD_SEQUENCE_NUMBER(1, 2, 3),
  BAD_MESSAGE_OFFSET(1, 2, 4),
  MESSAGE_TOO_LONG(1, 2, 5),
  BAD_UNTAGGED_DDP_VERSION(1, 2, 6),
  BAD_CRC(2, 0, 2),
  BAD_HANDSHAKE(2, 0, 4),
  TOO_FEW_READ_RESOURCES(2, 0, 6),
  NO_COMMON_READY_MESSAGE(2, 0, 7),
  /** Any cause that a peer gives and that is not listed here. Never sent. */
  UNKNOWN_CAUSE(15, 15, 0xFF);

  /** siw's three header flags, which C bit-fields put at the wrong end of their byte. */
  private static final int SWAPPED_FLAGS = 0x0700;

  private final int layer;
  private final int type;
  private final int code;

  Terminate(int layer, int type, int code) {
    this.layer = layer;
    this.type = type;
    this.code = code;
  }

  /** Reads a Terminate's control word, in the RFC's form or in little-endian siw's. */
  static Terminate of(int control) {
    int high = control >>> 28;
    int low = (control >>> 24) & 15;
    int code = (control >>> 16) & 0xFF;
    return (control & SWAPPED_FLAGS) == 0 ? of(high, low, code) : of(low, high, code);
  }

  private static Terminate of(int layer, int type, int code) {
    return Arrays.stream(values())
        .filter(cause -> cause.layer == layer && cause.type == type && cause.code == code)
        .findFirst()
        .orElse(UNKNOWN_CAUSE);
  }

  int control() {
    return layer << 28 | type << 24 | code << 16;
  }

  /** Whether a key, a bound or a right did not allow an operation on memory. */
  public boolean deniesAccess() {
    return type == 1;
  }

  /** Whether the fault lies below DDP, so that no header can be trusted enough to be quoted. */
  boolean isOfMpa() {
    return layer == 2;
  }

  /** For messages, such as {@code no receive posted (Terminate 1/2/2)}. */
  public String describe() {
    String words = name().toLowerCase(Locale.ROOT).replace('_', ' ');
    return this == UNKNOWN_CAUSE
        ? words
        : "%s (Terminate %d/%d/%d)".formatted(words, layer, type, code);
  }
}

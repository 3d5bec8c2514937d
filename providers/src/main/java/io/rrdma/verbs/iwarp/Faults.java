package io.rrdma.verbs.iwarp;

import io.rrdma.verbs.iwarp.wire.Terminate;
import io.rrdma.verbs.soft.SoftFault;

/** Translates between the core's faults and iWARP's Terminate causes. */
final class Faults {
  private Faults() {}

  /** DDP reports what is wrong with a Write's target, and RDMAP with a Read's or an atomic's. */
  static Terminate toTerminate(SoftFault fault, boolean ofWrite) {
    return switch (fault) {
      case BAD_KEY -> ofWrite ? Terminate.KEY_INVALID : Terminate.SOURCE_KEY_INVALID;
      case WRONG_DOMAIN ->
          ofWrite ? Terminate.KEY_OF_ANOTHER_STREAM : Terminate.SOURCE_KEY_OF_ANOTHER_STREAM;
      case OUT_OF_BOUNDS -> ofWrite ? Terminate.OUT_OF_BOUNDS : Terminate.SOURCE_OUT_OF_BOUNDS;
      case NO_RIGHTS -> Terminate.ACCESS_DENIED;
      case NO_RECEIVE -> Terminate.NO_RECEIVE_POSTED;
      case TOO_LONG -> Terminate.MESSAGE_TOO_LONG;
      case TOO_MANY_READS, MISALIGNED -> Terminate.STREAM_CATASTROPHE;
      case BAD_REQUEST -> Terminate.MALFORMED_MESSAGE;
      case BAD_RESPONSE -> Terminate.KEY_INVALID;
      default -> Terminate.LOCAL_CATASTROPHE;
    };
  }

  /** The nearest fault, which gives the status of the oldest unfinished request. */
  static SoftFault of(Terminate cause) {
    return switch (cause) {
      case KEY_INVALID, SOURCE_KEY_INVALID, CANNOT_INVALIDATE -> SoftFault.BAD_KEY;
      case KEY_OF_ANOTHER_STREAM, SOURCE_KEY_OF_ANOTHER_STREAM -> SoftFault.WRONG_DOMAIN;
      case OUT_OF_BOUNDS, SOURCE_OUT_OF_BOUNDS, ADDRESS_WRAPS, SOURCE_ADDRESS_WRAPS ->
          SoftFault.OUT_OF_BOUNDS;
      case ACCESS_DENIED -> SoftFault.NO_RIGHTS;
      case NO_RECEIVE_POSTED -> SoftFault.NO_RECEIVE;
      case MESSAGE_TOO_LONG -> SoftFault.TOO_LONG;
      case LOCAL_CATASTROPHE, UNKNOWN_CAUSE -> SoftFault.LOCAL_BUFFER;
      default -> SoftFault.BAD_REQUEST;
    };
  }
}

package io.rrdma.verbs.ibv;

import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.ffi.Abi;

/** The types of queue pair, with the one that the API shows as an XRC domain's receiver. */
enum QueuePairKind {
  RC("RC", 2),
  UC("UC", 3),
  UD("UD", 4),
  XRC_SEND("XRC_SEND", 9),
  XRC_RECEIVE("XRC_RECV", 10);

  final int code;

  QueuePairKind(String name, int code) {
    this.code = Abi.constant("IBV_QPT_" + name, code);
  }

  static QueuePairKind of(QueuePair.Type type) {
    return switch (type) {
      case RC -> RC;
      case UC -> UC;
      case UD -> UD;
      case XRC_SEND -> XRC_SEND;
    };
  }

  /** Whether it has acknowledgements, and so reads and atomics, on its sending side. */
  boolean sendsReliably() {
    return this == RC || this == XRC_SEND;
  }

  boolean receivesReliably() {
    return this == RC || this == XRC_RECEIVE;
  }
}

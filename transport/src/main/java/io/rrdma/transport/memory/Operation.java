package io.rrdma.transport.memory;

import io.rrdma.transport.RemoteRegion;
import io.rrdma.verbs.SendRequest;
import org.jspecify.annotations.Nullable;

/** A slot for one read, write or atomic, from its acceptance until its token has come back. */
final class Operation {
  SendRequest.Operation kind = SendRequest.Operation.READ;
  long token;
  long remoteAddress;
  int remoteKey;
  long length;

  /** The local memory of a read or write. An atomic has none. */
  @Nullable Registration local;

  /** Whether {@link #local} is this read's sink alone, which the peer can write to. */
  boolean exposed;

  long localOffset;
  long operand;
  long swap;
  int resultOffset;

  long postedBytes;
  int inFlight;

  /** Whether a part of it was flushed or failed, so that it must fail with its connection. */
  boolean broken;

  boolean ended;

  void start(
      SendRequest.Operation kind, RemoteRegion remote, long offset, long length, long token) {
    this.kind = kind;
    this.length = length;
    this.token = token;
    remoteAddress = remote.address() + offset;
    remoteKey = remote.key();
    postedBytes = 0;
    inFlight = 0;
    exposed = false;
    broken = false;
    ended = false;
  }

  /** Whether it counts against the read depth. */
  boolean reads() {
    return kind != SendRequest.Operation.WRITE;
  }
}

package io.rrdma.verbs.iwarp;

import static io.rrdma.verbs.iwarp.wire.MpaFrame.CRC;
import static io.rrdma.verbs.iwarp.wire.MpaFrame.ENHANCED;
import static io.rrdma.verbs.iwarp.wire.MpaFrame.NOT_NEGOTIATED;
import static io.rrdma.verbs.iwarp.wire.MpaFrame.PEER_TO_PEER;
import static io.rrdma.verbs.iwarp.wire.MpaFrame.READY_BY_READ;
import static io.rrdma.verbs.iwarp.wire.MpaFrame.READY_BY_SEND;
import static io.rrdma.verbs.iwarp.wire.MpaFrame.READY_BY_WRITE;
import static io.rrdma.verbs.iwarp.wire.MpaFrame.REJECTED;

import io.rrdma.verbs.engine.Handshake;
import io.rrdma.verbs.iwarp.wire.MpaFrame;
import io.rrdma.verbs.soft.SoftLimits;

/** What this end says in the MPA handshake, and what it makes of the peer's words (RFC 6581). */
final class Terms {
  /** The ready-to-receive messages that use up no receive. */
  private static final int HARMLESS_READY = READY_BY_WRITE | READY_BY_READ;

  private Terms() {}

  static MpaFrame request(Handshake own) {
    return new MpaFrame(
        CRC | ENHANCED,
        2,
        PEER_TO_PEER | HARMLESS_READY,
        own.responderResources(),
        own.initiatorDepth(),
        own.privateData());
  }

  /** A request, as the application sees it. Depths that are left open are the device's most. */
  static Handshake asked(MpaFrame request) {
    return new Handshake(
        request.privateData(),
        Math.min(request.inboundReads(), SoftLimits.MAX_READS),
        Math.min(request.outboundReads(), SoftLimits.MAX_READS),
        0,
        0);
  }

  static MpaFrame reply(MpaFrame request, Handshake own) {
    return new MpaFrame(
        CRC | (request.flags() & ENHANCED),
        request.revision(),
        request.offers(PEER_TO_PEER) ? PEER_TO_PEER | acceptedReady(request) : 0,
        request.outboundReads() == NOT_NEGOTIATED ? NOT_NEGOTIATED : own.responderResources(),
        request.inboundReads() == NOT_NEGOTIATED ? NOT_NEGOTIATED : own.initiatorDepth(),
        own.privateData());
  }

  /** It has the enhanced bytes too, since siw skips them whether they are there or not. */
  static MpaFrame rejection(MpaFrame request, byte[] privateData) {
    return new MpaFrame(
        CRC | REJECTED | (request.flags() & ENHANCED), request.revision(), 0, 0, 0, privateData);
  }

  /** A reply, as the application that connected sees it. */
  static Handshake agreed(Handshake own, MpaFrame reply) {
    return new Handshake(
        reply.privateData(),
        Math.min(own.initiatorDepth(), reply.inboundReads()),
        reply.outboundReads() == NOT_NEGOTIATED ? own.responderResources() : reply.outboundReads(),
        0,
        0);
  }

  private static int acceptedReady(MpaFrame request) {
    if (request.offers(HARMLESS_READY)) {
      return request.ready() & HARMLESS_READY;
    }
    return request.offers(READY_BY_SEND) ? READY_BY_SEND : HARMLESS_READY;
  }
}

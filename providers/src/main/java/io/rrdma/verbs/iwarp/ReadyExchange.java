package io.rrdma.verbs.iwarp;

import io.rrdma.verbs.iwarp.wire.FpduWriter;
import io.rrdma.verbs.iwarp.wire.IwarpViolation;
import io.rrdma.verbs.iwarp.wire.MpaFrame;
import io.rrdma.verbs.iwarp.wire.Terminate;
import java.net.InetAddress;

/**
 * A stream's first FPDUs: RFC 6581's ready-to-receive message, before which the responder must be
 * silent. It is also how two of our peers recognise each other, in messages that any peer ignores,
 * since nobody checks the key and address of an empty Read or Write.
 *
 * <pre>
 * initiator                                        responder
 *     -- empty Read Request from the mark ------------&gt;
 *     &lt;- empty Write to the mark (only if it is ours) --
 *     &lt;- empty Read Response ---------------------------
 * </pre>
 *
 * Each {@code takes} method says whether a segment was part of this, and so is not the
 * application's.
 */
final class ReadyExchange {
  /** "rrdm" and "a-kin/01" in ASCII. */
  static final int MARK_KEY = 0x7272646d;

  static final long MARK_ADDRESS = 0x612d6b696e2f3031L;

  /** Some adapters treat key 0 specially, even in an empty message. */
  private static final int ANY_KEY = 1;

  private enum Step {
    AWAITING_FIRST,
    AWAITING_READ_RESPONSE,
    OVER
  }

  private final InetAddress local;
  private final Output output;
  private final Segmenter sender;
  private final Runnable onOpened;
  private Step step = Step.AWAITING_FIRST;
  private int accepted;
  private boolean kin;

  ReadyExchange(InetAddress local, Output output, Segmenter sender, Runnable onOpened) {
    this.local = local;
    this.output = output;
    this.sender = sender;
    this.onOpened = onOpened;
  }

  boolean isOver() {
    return step == Step.OVER;
  }

  void initiate(MpaFrame reply) {
    if (reply.offers(MpaFrame.READY_BY_READ)) {
      output.writer().readRequest(sender.sent, ANY_KEY, 0, 0, MARK_KEY, MARK_ADDRESS);
      step = Step.AWAITING_READ_RESPONSE;
      return;
    }
    if (reply.offers(MpaFrame.READY_BY_WRITE)) {
      output.writer().write(ANY_KEY, 0, 0, true);
    } else if (reply.offers(MpaFrame.PEER_TO_PEER)) {
      throw new IwarpViolation(Terminate.NO_COMMON_READY_MESSAGE);
    }
    finish();
  }

  void respond(MpaFrame reply) {
    accepted = reply.ready();
    if (!reply.offers(MpaFrame.PEER_TO_PEER)) {
      onOpened.run(); // This peer sends nothing until its application does.
    }
  }

  boolean takesSend(boolean empty) {
    return isReadyMessage(MpaFrame.READY_BY_SEND, empty);
  }

  boolean takesWrite(int length, int key, long address) {
    if (step == Step.AWAITING_READ_RESPONSE) {
      kin |= length == 0 && isMark(key, address);
      return length == 0;
    }
    return isReadyMessage(MpaFrame.READY_BY_WRITE, length == 0);
  }

  boolean takesReadRequest(int sinkKey, long sinkAddress, long length, int key, long address) {
    if (step == Step.AWAITING_FIRST && length == 0 && accepts(MpaFrame.READY_BY_READ)) {
      FpduWriter out = output.writer();
      kin = isMark(key, address);
      if (kin) {
        out.write(MARK_KEY, MARK_ADDRESS, 0, true);
      }
      out.readResponse(sinkKey, sinkAddress, 0, true);
    }
    return isReadyMessage(MpaFrame.READY_BY_READ, length == 0);
  }

  boolean takesReadResponse(boolean empty) {
    if (step != Step.AWAITING_READ_RESPONSE || !empty) {
      return false;
    }
    finish();
    return true;
  }

  /** Whatever comes first shows that the initiator can receive. */
  private boolean isReadyMessage(int kind, boolean empty) {
    if (step != Step.AWAITING_FIRST) {
      return false;
    }
    finish();
    return empty && accepts(kind);
  }

  private void finish() {
    step = Step.OVER;
    if (kin) {
      sender.allowToKin();
    } else {
      sender.allowToStranger(Sockets.mtu(local));
    }
    onOpened.run();
  }

  private boolean accepts(int kind) {
    return (accepted & kind) != 0;
  }

  private static boolean isMark(int key, long address) {
    return key == MARK_KEY && address == MARK_ADDRESS;
  }
}

package io.rrdma.verbs.iwarp;

import io.rrdma.verbs.iwarp.wire.IwarpViolation;
import io.rrdma.verbs.iwarp.wire.Landing;
import io.rrdma.verbs.iwarp.wire.SegmentHandler;
import io.rrdma.verbs.iwarp.wire.Terminate;
import io.rrdma.verbs.soft.SoftInlet;
import io.rrdma.verbs.soft.SoftMessage;
import java.lang.foreign.MemorySegment;
import java.util.function.Consumer;

/** Hands segments to the queue pair, which checks keys and bounds and stops the stream itself. */
final class Placer implements SegmentHandler, Landing.Site {
  private final Consumer<Terminate> terminated;
  private final ReadyExchange opening;
  private final Segmenter sender;
  private final SoftInlet inbound;
  private boolean placingWrite;
  private int heldFlag;
  private int heldImmediate;

  Placer(
      ReadyExchange opening, Segmenter sender, SoftInlet inbound, Consumer<Terminate> terminated) {
    this.terminated = terminated;
    this.opening = opening;
    this.sender = sender;
    this.inbound = inbound;
  }

  /** Whether a fault that is found now is a Write's, which DDP reports rather than RDMAP. */
  boolean isPlacingWrite() {
    return placingWrite;
  }

  @Override
  public void onSend(
      MemorySegment from, int at, int length, int offset, boolean last, boolean solicited) {
    if (opening.isOver() || !opening.takesSend(length == 0 && last)) {
      inbound.send(from, at, length, sendFlags(last, solicited), heldImmediate);
      onSendPassed(last);
    }
  }

  @Override
  public long roomForSend(int length) {
    return opening.isOver() ? inbound.roomForSend(length) : 0;
  }

  @Override
  public void onSendLanded(int length, boolean last, boolean solicited) {
    inbound.onSendInRoom(length, sendFlags(last, solicited), heldImmediate);
    onSendPassed(last);
  }

  void onRoomLost() {
    inbound.onRoomLost();
  }

  @Override
  public void onWrite(MemorySegment from, int at, int length, int key, long address, boolean last) {
    if (opening.isOver() || !opening.takesWrite(length, key, address)) {
      placingWrite = true;
      inbound.write(key, address, length, from, at, length, last ? SoftMessage.LAST : 0, 0);
      placingWrite = false;
    }
  }

  @Override
  public void onReadRequest(int sinkKey, long sinkAddress, long length, int key, long address) {
    if (length > Integer.MAX_VALUE) {
      throw new IwarpViolation(Terminate.SOURCE_OUT_OF_BOUNDS);
    }
    if (opening.isOver() || !opening.takesReadRequest(sinkKey, sinkAddress, length, key, address)) {
      inbound.read(key, address, (int) length, sinkKey, sinkAddress);
    }
  }

  @Override
  public void onReadResponse(
      MemorySegment from, int at, int length, int key, long address, boolean last) {
    if (opening.isOver() || !opening.takesReadResponse(length == 0 && last)) {
      inbound.readResponse(key, address, from, at, length, last ? SoftMessage.LAST : 0);
    }
  }

  @Override
  public void onImmediate(long data, boolean solicited) {
    requireKin();
    if ((data & Segmenter.FOR_NEXT_SEND) == 0) {
      inbound.immediate(solicitedFlag(solicited), (int) data);
    } else {
      heldFlag = SoftMessage.IMMEDIATE;
      heldImmediate = (int) data;
    }
  }

  @Override
  public void onAtomicRequest(
      boolean swaps, int id, int key, long address, long operand, long swap) {
    requireKin();
    int operation = swaps ? SoftMessage.COMPARE_AND_SWAP : SoftMessage.FETCH_AND_ADD;
    inbound.atomic(operation, key, address, operand, swap, id);
  }

  @Override
  public void onAtomicResponse(int id, long original) {
    requireKin();
    inbound.atomicResponse(id, original);
  }

  @Override
  public void onTerminate(Terminate cause) {
    terminated.accept(cause);
  }

  private int sendFlags(boolean last, boolean solicited) {
    return last ? SoftMessage.LAST | heldFlag | solicitedFlag(solicited) : 0;
  }

  private void onSendPassed(boolean last) {
    if (last) {
      heldFlag = heldImmediate = 0;
    }
  }

  private void requireKin() {
    if (!sender.isKin()) {
      throw new IwarpViolation(Terminate.UNEXPECTED_OPCODE);
    }
  }

  private static int solicitedFlag(boolean solicited) {
    return solicited ? SoftMessage.SOLICITED : 0;
  }
}

package io.rrdma.verbs.iwarp;

import io.rrdma.verbs.Capability;
import io.rrdma.verbs.iwarp.wire.Fpdu;
import io.rrdma.verbs.iwarp.wire.FpduWriter;
import io.rrdma.verbs.iwarp.wire.Sequences;
import io.rrdma.verbs.iwarp.wire.Views;
import io.rrdma.verbs.soft.SoftFault;
import io.rrdma.verbs.soft.SoftLink;
import io.rrdma.verbs.soft.SoftMessage;
import io.rrdma.verbs.soft.SoftRegion;
import org.jspecify.annotations.Nullable;

/** Cuts a queue pair's messages into FPDUs. */
final class Segmenter implements SoftLink {
  /** Decides when gathered bytes are written, and ends the connection. */
  interface Owner {
    void flush();

    void onQueuePairEnded(@Nullable SoftFault fault);
  }

  /** Marks immediate data that belongs to the Send behind it, which RFC 7306 cannot express. */
  static final long FOR_NEXT_SEND = 1L << 32;

  /** Our own receiver takes any split, and may have to keep a tagged FPDU between two reads. */
  static final int KIN_PAYLOAD = 16 * 1024;

  /** A Send from this length on is written from where it lies. A shorter one is copied. */
  private static final int LEAST_BORROWED = 16 * 1024;

  /** The headers of IPv6 and of TCP with time stamps. */
  private static final int PACKET_OVERHEAD = 40 + 32;

  /** Room for a segment's framing, and for the immediate data beside it. */
  private static final int RESERVE = Fpdu.MAX_OVERHEAD + Fpdu.MAX_CONTROL_BYTES;

  final Sequences sent = new Sequences();

  private final Owner owner;
  private final Output output;
  private boolean allowed;
  private int maxPayload;
  private boolean refused;
  private volatile boolean kin;

  Segmenter(Owner owner, Output output) {
    this.owner = owner;
    this.output = output;
  }

  /** Lets messages out to a peer that runs this engine too. */
  void allowToKin() {
    kin = true;
    allowed = true;
    maxPayload = KIN_PAYLOAD;
  }

  /** Lets messages out in FPDUs that each fit a packet, as adapters want them. */
  void allowToStranger(int mtu) {
    allowed = true;
    maxPayload = Math.min(KIN_PAYLOAD, (mtu - PACKET_OVERHEAD - Fpdu.MAX_OVERHEAD) & -4);
  }

  boolean isKin() {
    return kin;
  }

  /** Whether a message was refused that could go now. */
  boolean canResume() {
    return refused && isReady();
  }

  void onResumed() {
    refused = false;
  }

  @Override
  public boolean send(SoftMessage message) {
    FpduWriter out = output.writer();
    boolean whole =
        switch (message.operation) {
          case SoftMessage.SEND, SoftMessage.WRITE, SoftMessage.READ_RESPONSE ->
              sendData(message, out);
          default -> sendControl(message, out);
        };
    refused |= !whole;
    return whole;
  }

  @Override
  public void flush() {
    owner.flush();
  }

  @Override
  public boolean supports(Capability capability) {
    return kin || (capability != Capability.IMMEDIATE_DATA && capability != Capability.ATOMICS);
  }

  @Override
  public void stop(@Nullable SoftFault fault) {
    owner.onQueuePairEnded(fault);
  }

  /**
   * Stops when the shared buffer is full, so that a long message takes turns with other streams.
   */
  private boolean sendData(SoftMessage message, FpduWriter out) {
    boolean wide = kin && message.operation == SoftMessage.SEND;
    SoftRegion source = wide ? borrowable(message) : null;
    do {
      int length = Math.min(message.remaining(), wide ? Fpdu.MAX_SEND_PAYLOAD : maxPayload);
      if (source == null ? !hasRoom(out, length) : !hasRoom(out, 0) || output.gaps.isFull()) {
        return false;
      }
      if (message.operation == SoftMessage.SEND) {
        sendUntagged(message, source, length, out);
      } else {
        sendTagged(message, length, out);
      }
    } while (message.remaining() > 0);
    return true;
  }

  /** Only a Send is borrowed: others may change granted memory, and so spoil a CRC. */
  private static @Nullable SoftRegion borrowable(SoftMessage send) {
    SoftRegion source = send.length >= LEAST_BORROWED && Views.AVAILABLE ? send.source() : null;
    return source != null && source.lasting ? source : null;
  }

  private void sendUntagged(
      SoftMessage message, @Nullable SoftRegion source, int length, FpduWriter out) {
    int offset = message.offset;
    if (offset == 0 && has(message, SoftMessage.IMMEDIATE)) {
      out.immediate(sent, FOR_NEXT_SEND | Integer.toUnsignedLong(message.immediate), false);
    }
    boolean last = message.remaining() == length;
    boolean solicited = has(message, SoftMessage.SOLICITED);
    if (source == null) {
      message.take(out.staging().memory(), out.untaggedPayload(), length);
      out.send(sent, offset, length, last, solicited);
    } else {
      long address = message.sourceAddress();
      message.borrow(length);
      output.gaps.add(out.untaggedPayload(), source, address, length, last);
      out.sendAround(sent, offset, output.view(address, length), last, solicited);
    }
  }

  private void sendTagged(SoftMessage message, int length, FpduWriter out) {
    long address = message.address + message.offset;
    message.take(out.staging().memory(), out.taggedPayload(), length);
    boolean last = message.remaining() == 0;
    if (message.operation == SoftMessage.READ_RESPONSE) {
      out.readResponse(message.key, address, length, last);
      return;
    }
    out.write(message.key, address, length, last);
    if (last && has(message, SoftMessage.IMMEDIATE)) {
      out.immediate(
          sent, Integer.toUnsignedLong(message.immediate), has(message, SoftMessage.SOLICITED));
    }
  }

  private boolean sendControl(SoftMessage message, FpduWriter out) {
    if (!hasRoom(out, 0)) {
      return false;
    }
    switch (message.operation) {
      case SoftMessage.READ ->
          out.readRequest(
              sent, message.tag, message.sinkAddress, message.length, message.key, message.address);
      case SoftMessage.ATOMIC_RESPONSE -> out.atomicResponse(sent, message.tag, message.operand);
      default ->
          out.atomicRequest(
              sent,
              message.operation == SoftMessage.COMPARE_AND_SWAP,
              message.tag,
              message.key,
              message.address,
              message.operand,
              message.swap);
    }
    return true;
  }

  private boolean hasRoom(FpduWriter out, int length) {
    return isReady() && out.room() >= length + RESERVE;
  }

  private boolean isReady() {
    return allowed && output.backlog.isEmpty();
  }

  private static boolean has(SoftMessage message, int flag) {
    return (message.flags & flag) != 0;
  }
}

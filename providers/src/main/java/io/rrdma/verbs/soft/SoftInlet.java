package io.rrdma.verbs.soft;

import io.rrdma.verbs.QueuePair;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * Where a link delivers what the peer sent, segment by segment and in order. Nothing is trusted:
 * keys, addresses and lengths are checked before a byte is placed.
 *
 * <p>Each method returns whether the queue pair took the segment. If not, it is no longer
 * connected, and {@link SoftLink#stop} has been called with the fault; or it is unreliable, and the
 * rest of that message is to be dropped. {@code flags} are {@link SoftMessage#LAST}, and on a last
 * segment {@link SoftMessage#SOLICITED} and {@link SoftMessage#IMMEDIATE}.
 */
public final class SoftInlet {
  private static final VarHandle WORD = ValueLayout.JAVA_LONG.varHandle();

  int rights;
  int queueKey;
  private final QueuePair.Type type;
  private final NumberTable<SoftRegion> regions;
  private final DomainScope scope;
  private final ReceiveFiller receiver;
  private final SoftSendQueue requests;
  private final Responses responses;
  private final Transmitter transmitter;
  private final SoftFault.Handler faults;
  private int writing;
  private int written;

  SoftInlet(
      QueuePair.Type type,
      NumberTable<SoftRegion> regions,
      DomainScope scope,
      ReceiveFiller receiver,
      SoftSendQueue requests,
      Responses responses,
      Transmitter transmitter,
      SoftFault.Handler faults) {
    this.type = type;
    this.regions = regions;
    this.scope = scope;
    this.receiver = receiver;
    this.requests = requests;
    this.responses = responses;
    this.transmitter = transmitter;
    this.faults = faults;
  }

  /** Whether a send would find a receive. */
  public boolean hasReceive() {
    return receiver.hasReceive();
  }

  /** The next segment of a send. */
  public boolean send(MemorySegment source, long offset, int length, int flags, int immediate) {
    return transmitter.isConnected()
        && passed(receiver.place(source, offset, length, flags, immediate));
  }

  /**
   * The address at which a link may itself put the next segment of a send, or 0 if it must use
   * {@link #send}. The address holds until the link gives up the lock. Asked again for the same
   * segment, this answers the same, or 0 if the room is {@linkplain #onRoomLost lost}.
   */
  public long roomForSend(int length) {
    return transmitter.isConnected() ? receiver.room(length) : 0;
  }

  /** The next segment of a send, all of which the link has put in its {@link #roomForSend}. */
  public void onSendInRoom(int length, int flags, int immediate) {
    if (transmitter.isConnected()) {
      receiver.onPlaced(length, flags, immediate);
    }
  }

  /**
   * Fails the queue pair, because a receive was deregistered while a segment was arriving in it.
   */
  public void onRoomLost() {
    if (transmitter.isConnected()) {
      refuse(receiver.loseBuffer());
    }
  }

  /** A whole datagram, with its routing header in front. */
  public boolean datagram(
      int key,
      int sender,
      MemorySegment source,
      long offset,
      int length,
      int flags,
      int immediate) {
    return transmitter.isConnected()
        && type == QueuePair.Type.UD
        && key == queueKey
        && passed(receiver.placeDatagram(sender, source, offset, length, flags, immediate));
  }

  /**
   * A segment of a write.
   *
   * @param address where this segment goes
   * @param span how many bytes from there on must be allowed: {@code length}, or the rest of the
   *     message if the link knows it
   */
  public boolean write(
      int key,
      long address,
      int span,
      MemorySegment source,
      long offset,
      int length,
      int flags,
      int immediate) {
    if (!transmitter.isConnected()) {
      return false;
    }
    if (length > 0) {
      SoftRegion region = reach(key, address, Math.max(span, length), SoftRegion.REMOTE_WRITE);
      if (region == null) {
        return false;
      }
      MemorySegment.copy(source, offset, region.memory, address - region.address, length);
    }
    writing += length;
    if ((flags & SoftMessage.LAST) == 0) {
      return true;
    }
    written = writing;
    writing = 0;
    return (flags & SoftMessage.IMMEDIATE) == 0
        || passed(receiver.announceWrite(written, flags, immediate));
  }

  /** Immediate data that travels as a message of its own, behind the write that it announces. */
  public boolean immediate(int flags, int immediate) {
    int length = written;
    written = 0;
    return transmitter.isConnected()
        && passed(receiver.announceWrite(length, flags | SoftMessage.IMMEDIATE, immediate));
  }

  /** A request to read. The response will be addressed to the sink. */
  public boolean read(int key, long address, int length, int sinkKey, long sinkAddress) {
    if (!admitsRequest()
        || (length != 0 && reach(key, address, length, SoftRegion.REMOTE_READ) == null)) {
      return false;
    }
    responses.add(SoftMessage.READ_RESPONSE, key, address, length, sinkKey, sinkAddress);
    return pump();
  }

  /**
   * An atomic, which is exact against every thread and process that shares the word.
   *
   * @param operation {@link SoftMessage#COMPARE_AND_SWAP} or {@link SoftMessage#FETCH_AND_ADD}
   * @param tag comes back as the response's {@link SoftMessage#tag}
   */
  public boolean atomic(int operation, int key, long address, long operand, long swap, int tag) {
    if (!admitsRequest() || !passed(address % Long.BYTES == 0 ? null : SoftFault.MISALIGNED)) {
      return false;
    }
    SoftRegion region = reach(key, address, Long.BYTES, SoftRegion.REMOTE_ATOMIC);
    if (region == null) {
      return false;
    }
    long at = address - region.address;
    long found =
        operation == SoftMessage.FETCH_AND_ADD
            ? (long) WORD.getAndAdd(region.memory, at, operand)
            : (long) WORD.compareAndExchange(region.memory, at, operand, swap);
    responses.add(SoftMessage.ATOMIC_RESPONSE, key, found, 0, tag, 0);
    return pump();
  }

  /** A segment of the response to the oldest read, addressed to its sink plus the offset. */
  public boolean readResponse(
      int key, long address, MemorySegment source, long offset, int length, int flags) {
    boolean last = (flags & SoftMessage.LAST) != 0;
    return transmitter.isConnected()
        && passed(requests.onReadResponse(key, address, source, offset, length, last))
        && (!last || pump());
  }

  /** The response to the oldest atomic. */
  public boolean atomicResponse(int tag, long value) {
    return transmitter.isConnected() && passed(requests.onAtomicResponse(tag, value)) && pump();
  }

  /** Refuses a segment, for a fault that the link may have found itself. */
  public void refuse(SoftFault fault) {
    writing = 0;
    // An unreliable queue pair fails only with one of its receives.
    boolean unreliable = type == QueuePair.Type.UC || type == QueuePair.Type.UD;
    if (!unreliable || fault == SoftFault.TOO_LONG || fault == SoftFault.LOCAL_BUFFER) {
      faults.abort(fault, true);
    }
  }

  void reset() {
    writing = written = 0;
  }

  private boolean admitsRequest() {
    return transmitter.isConnected()
        && passed(responses.isFull() ? SoftFault.TOO_MANY_READS : null);
  }

  private @Nullable SoftRegion reach(int key, long address, int length, int right) {
    SoftRegion region = regions.get(key);
    SoftFault fault =
        region == null ? SoftFault.BAD_KEY : region.refusal(scope, address, length, right);
    return passed((rights & right) == 0 ? SoftFault.NO_RIGHTS : fault) ? region : null;
  }

  private boolean pump() {
    transmitter.pump();
    return transmitter.isConnected();
  }

  private boolean passed(@Nullable SoftFault fault) {
    if (fault != null) {
      refuse(fault);
    }
    return fault == null;
  }
}

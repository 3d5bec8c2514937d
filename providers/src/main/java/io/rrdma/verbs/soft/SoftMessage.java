package io.rrdma.verbs.soft;

import io.rrdma.verbs.Gid;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A message on its way to a link: a flyweight that is valid during {@link SoftLink#send}. */
public final class SoftMessage {
  public static final int SEND = 0;
  public static final int WRITE = 1;
  public static final int READ = 2;
  public static final int COMPARE_AND_SWAP = 3;
  public static final int FETCH_AND_ADD = 4;
  public static final int READ_RESPONSE = 5;
  public static final int ATOMIC_RESPONSE = 6;

  /** A flag of an inbound segment: it ends its message. */
  public static final int LAST = 1;

  public static final int SOLICITED = 2;
  public static final int IMMEDIATE = 4;

  /** One of the constants from {@link #SEND} to {@link #ATOMIC_RESPONSE}. */
  public int operation;

  /** {@link #SOLICITED} and {@link #IMMEDIATE}. */
  public int flags;

  public int immediate;

  /** The whole length of a send, a write or a read's response; for a read, the length asked for. */
  public int length;

  /** How many bytes have been taken, in this call and earlier ones. */
  public int offset;

  /** The key of the peer's memory: a request's target, or the sink of a read's response. */
  public int key;

  /** The address that goes with {@link #key}, of the message's first byte. */
  public long address;

  /** What a response must quote: a read's sink key, or an atomic's identifier. */
  public int tag;

  /** The address that a read's response must start at. */
  public long sinkAddress;

  /** An atomic's expected value or addend; in its response, the value found. */
  public long operand;

  public long swap;

  /** A datagram's queue pair, or an XRC request's shared queue. */
  public int remoteQueue;

  final Segments segments;
  boolean borrowed;
  boolean inline;
  MemorySegment inlineMemory = MemorySegment.NULL;
  long inlineAt;

  SoftMessage(Segments segments) {
    this.segments = segments;
  }

  /** The bytes of a send, a write or a read's response that are still to be taken. */
  public int remaining() {
    return length - offset;
  }

  /** Where a datagram goes. Its Q_Key is {@link #key}. */
  public Gid destination() {
    return new Gid(operand, swap);
  }

  /** Copies the next {@code bytes}, at most {@link #remaining}. */
  public void take(MemorySegment target, long targetOffset, int bytes) {
    if (inline) {
      MemorySegment.copy(inlineMemory, inlineAt + offset, target, targetOffset, bytes);
    } else {
      segments.gather(offset, target, targetOffset, bytes);
    }
    offset += bytes;
  }

  /**
   * The region that holds all bytes of a send or a write, or null if they are inline or in parts.
   */
  public @Nullable SoftRegion source() {
    return inline ? null : segments.only();
  }

  /** The address of the next byte in the {@link #source}. */
  public long sourceAddress() {
    return segments.firstAddress() + offset;
  }

  /**
   * Takes the next {@code bytes} where they lie. If they end the message, it completes only at
   * {@link QueuePairContext#onSourceReturned}. After {@link SoftLink#stop} the source is the
   * application's again, and nothing that it then holds may reach the peer.
   */
  public void borrow(int bytes) {
    offset += bytes;
    borrowed = true;
  }

  /** The memory that a read fills, or null if that is in parts. */
  public @Nullable MemorySegment sink() {
    SoftRegion region = segments.only();
    return region == null
        ? null
        : region.memory.asSlice(segments.firstAddress() - region.address, length);
  }

  /** Copies the whole result of a read into its sink. */
  public void fill(MemorySegment source, long sourceOffset) {
    segments.scatter(0, source, sourceOffset, length);
  }
}

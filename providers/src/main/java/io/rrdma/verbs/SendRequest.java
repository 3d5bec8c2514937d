package io.rrdma.verbs;

import org.jspecify.annotations.Nullable;

/**
 * A request for a send queue. Each method that names an operation starts a new description, which
 * is signalled and has no segments and no successor.
 *
 * {@snippet :
 * queuePair.post(request.send(7).segment(region, 0, 64).inline());
 * }
 */
public final class SendRequest extends WorkRequest {
  /** What a request does. */
  public enum Operation {
    SEND,
    WRITE,
    READ,
    COMPARE_AND_SWAP,
    FETCH_AND_ADD
  }

  private static final int UNSIGNALLED = 1;
  private static final int INLINE = 2;
  private static final int FENCED = 4;
  private static final int SOLICITED = 8;
  private static final int IMMEDIATE = 16;
  private static final int DATAGRAM = 32;
  private static final int XRC = 64;

  private Operation operation = Operation.SEND;
  private int flags;
  private int immediate;
  private int remoteKey;
  private long remoteAddress;
  private long operand;
  private long swap;
  private @Nullable SendRequest next;

  private @Nullable AddressHandle destination;
  private int remoteQueue;
  private int queueKey;

  public SendRequest() {}

  /** Sends the segments into the peer's next receive. */
  public SendRequest send(long id) {
    return start(id, Operation.SEND);
  }

  /** Writes the segments into the peer's memory. */
  public SendRequest write(long id, long remoteAddress, int remoteKey) {
    return start(id, Operation.WRITE).target(remoteAddress, remoteKey);
  }

  /** Reads the peer's memory into the segments. */
  public SendRequest read(long id, long remoteAddress, int remoteKey) {
    return start(id, Operation.READ).target(remoteAddress, remoteKey);
  }

  /** Swaps an aligned word of the peer's. One 8-byte segment gets the old value. */
  public SendRequest compareAndSwap(
      long id, long remoteAddress, int remoteKey, long expected, long replacement) {
    operand = expected;
    swap = replacement;
    return start(id, Operation.COMPARE_AND_SWAP).target(remoteAddress, remoteKey);
  }

  /** Adds to an aligned word of the peer's. One 8-byte segment gets the old value. */
  public SendRequest fetchAndAdd(long id, long remoteAddress, int remoteKey, long addend) {
    operand = addend;
    return start(id, Operation.FETCH_AND_ADD).target(remoteAddress, remoteKey);
  }

  /**
   * Adds a local segment. It must be registered, unless the request is inline and the device has
   * {@link Capability#FASTER_INLINE}.
   */
  public SendRequest segment(long address, int length, int localKey) {
    addSegment(address, length, localKey);
    return this;
  }

  /** Adds the segment that starts {@code offset} bytes into a region. */
  public SendRequest segment(MemoryRegion region, long offset, int length) {
    return segment(region.address() + offset, length, region.localKey());
  }

  /**
   * Addresses a datagram. The handle is the device's until the completion is polled.
   *
   * @param queuePair the receiver's number, or {@link AddressHandle#MULTICAST_QUEUE_PAIR}
   */
  @SuppressWarnings("ReferenceEquality") // As in start.
  public SendRequest to(AddressHandle destination, int queuePair, int queueKey) {
    if (this.destination != destination) {
      this.destination = destination;
    }
    remoteQueue = queuePair;
    this.queueKey = queueKey;
    return flag(DATAGRAM);
  }

  /** Names the peer's XRC queue whose receives and protection domain serve this request. */
  public SendRequest toSharedQueue(int number) {
    remoteQueue = number;
    return flag(XRC);
  }

  /** Adds immediate data to a send or a write. A write then consumes a receive too. */
  public SendRequest immediate(int value) {
    immediate = value;
    return flag(IMMEDIATE);
  }

  /** Asks for no completion on success. The slot is held until a later request's is polled. */
  public SendRequest unsignalled() {
    return flag(UNSIGNALLED);
  }

  /** Copies the bytes during the post, so that the buffer is free when it returns. */
  public SendRequest inline() {
    return flag(INLINE);
  }

  /** Holds the request back until earlier reads and atomics have completed. */
  public SendRequest fenced() {
    return flag(FENCED);
  }

  /** Notifies a peer that armed its completion queue for solicited receives. */
  public SendRequest solicited() {
    return flag(SOLICITED);
  }

  /** Sets the request that is posted after this one. */
  public SendRequest next(@Nullable SendRequest request) {
    next = request;
    return this;
  }

  public @Nullable SendRequest next() {
    return next;
  }

  public Operation operation() {
    return operation;
  }

  public boolean isSignalled() {
    return (flags & UNSIGNALLED) == 0;
  }

  public boolean isInline() {
    return (flags & INLINE) != 0;
  }

  public boolean isFenced() {
    return (flags & FENCED) != 0;
  }

  public boolean isSolicited() {
    return (flags & SOLICITED) != 0;
  }

  public boolean hasImmediate() {
    return (flags & IMMEDIATE) != 0;
  }

  public int immediate() {
    return immediate;
  }

  public long remoteAddress() {
    return remoteAddress;
  }

  public int remoteKey() {
    return remoteKey;
  }

  /** The expected value of a compare-and-swap, or the addend of a fetch-and-add. */
  public long operand() {
    return operand;
  }

  /** The replacement of a compare-and-swap. */
  public long swap() {
    return swap;
  }

  /** A datagram's destination, or null if this request has none. */
  public @Nullable AddressHandle destination() {
    return (flags & DATAGRAM) != 0 ? destination : null;
  }

  /** The number of a datagram's queue pair or of an XRC request's shared queue, else 0. */
  public int remoteQueue() {
    return (flags & (DATAGRAM | XRC)) != 0 ? remoteQueue : 0;
  }

  public int queueKey() {
    return queueKey;
  }

  private SendRequest start(long id, Operation operation) {
    restart(id);
    flags = 0;
    // A store of a reference costs a collector barrier, and these rarely change.
    if (this.operation != operation) {
      this.operation = operation;
    }
    if (next != null) {
      next = null;
    }
    return this;
  }

  private SendRequest target(long address, int key) {
    remoteAddress = address;
    remoteKey = key;
    return this;
  }

  private SendRequest flag(int flag) {
    flags |= flag;
    return this;
  }
}

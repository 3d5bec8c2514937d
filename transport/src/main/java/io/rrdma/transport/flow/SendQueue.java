package io.rrdma.transport.flow;

import io.rrdma.transport.frame.Frames;
import io.rrdma.transport.pool.SendPool;
import io.rrdma.transport.pool.Slab;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.SendRequest;
import io.rrdma.verbs.driver.Copies;
import java.util.Objects;
import org.agrona.BitUtil;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * A connection's send buffers, at most a window of them. In order, they are posted, or wait for a
 * credit, or are the last one, which still takes frames. One is the connection's own, so that it
 * can send whatever others hold of the pool.
 */
public final class SendQueue {
  private final SendPool pool;
  private final SendPool.Buffer own;
  private final Credits credits;
  private final QueuePair queuePair;
  private final ReceiveWindow receives;
  private final SendRequest[] requests;
  private final SendRequest single;
  private final Runnable poolWaiter;
  private final long owner;
  private final int window;
  private final int capacity;
  private final int inlineBytes;

  private final int mask;
  private final int[] numbers;
  private final int[] lengths;

  /** For each buffer, how many writes must be posted before it. */
  private final long[] barriers;

  private int completed;
  private int posted;
  private int taken;

  /** The bytes left in the last buffer, or 0 once that is posted. */
  private int room;

  /** The last buffer's bytes, and how many writes must be posted before it. */
  private UnsafeBuffer last = new UnsafeBuffer(new byte[0]);

  private int lastNumber = SendPool.NONE;
  private long lastAddress;
  private long end;
  private int lastKey;
  private long lastBarrier;
  private boolean lastIsOpen;

  private long items;
  private long writesAccepted;
  private long writesPosted;
  private int creditSendsPosted;
  private int creditSendsCompleted;
  private boolean awaitsPool;
  private boolean ownIsTaken;

  /**
   * Makes an empty queue.
   *
   * @param capacity the longest send, which fits a buffer at both ends
   * @param requests the loop's scratch requests, at least a window of them
   */
  public SendQueue(
      SendPool pool,
      Credits credits,
      QueuePair queuePair,
      ReceiveWindow receives,
      SendRequest[] requests,
      long owner,
      int window,
      int capacity,
      Runnable onPoolReady) {
    this.pool = pool;
    own = receives.sendBuffer();
    this.credits = credits;
    this.queuePair = queuePair;
    this.receives = receives;
    this.requests = requests;
    single = requests[0];
    this.owner = owner;
    this.window = window;
    this.capacity = capacity;
    poolWaiter =
        () -> {
          awaitsPool = false;
          onPoolReady.run();
        };
    inlineBytes = queuePair.config().maxInlineBytes();
    mask = BitUtil.findNextPositivePowerOfTwo(window) - 1;
    numbers = new int[mask + 1];
    lengths = new int[mask + 1];
    barriers = new long[mask + 1];
  }

  /** The longest body of one frame. */
  public int maxBody() {
    return capacity - Frames.SEND_HEADER_BYTES - Frames.HEADER_BYTES;
  }

  /** Makes room for a frame with a body of at least this length, if a buffer can be had. */
  public boolean reserve(int length) {
    return hasRoom(length) || takeBuffer();
  }

  /** Whether {@link #reserve} has nothing to do. */
  public boolean hasRoom(int length) {
    return length <= room - Frames.HEADER_BYTES;
  }

  /** After {@link #reserve}, the longest body that the next frame may have. */
  public int reserved() {
    return room - Frames.HEADER_BYTES;
  }

  /** After {@link #reserve}, the buffer of the next frame. */
  public UnsafeBuffer buffer() {
    return last;
  }

  /** After {@link #reserve}, where the next frame's body starts. */
  public int bodyOffset() {
    return capacity - room + Frames.HEADER_BYTES;
  }

  /** After {@link #reserve}, the address of the next frame's body. */
  public long bodyAddress() {
    return end - room + Frames.HEADER_BYTES;
  }

  /** Ends the reserved frame, whose body is in place. */
  public void commit(int type, int stream, int length) {
    Frames.putHeader(take(length), type, stream, length);
  }

  /** Fills and ends the reserved frame, from a range that the caller has checked. */
  public void put(int type, int stream, DirectBuffer source, int offset, int length) {
    long frame = take(length);
    Frames.putHeader(frame, type, stream, length);
    Copies.unchecked(source, offset, frame + Frames.HEADER_BYTES, length);
  }

  /** Adds a message, from a range that the caller has checked, if the last buffer has room. */
  public boolean tryPut(int stream, DirectBuffer source, int offset, int length) {
    int before = room;
    if (length > before - Frames.HEADER_BYTES) {
      return false;
    }
    room = before - Frames.HEADER_BYTES - length;
    lastBarrier = writesAccepted;
    items++;
    long frame = end - before;
    Frames.putHeader(frame, Frames.MESSAGE, stream, length);
    Copies.unchecked(source, offset, frame + Frames.HEADER_BYTES, length);
    return true;
  }

  /** Grows with each frame and each write. */
  long items() {
    return items;
  }

  /** Whether every frame and every write is posted. */
  boolean isDrained() {
    return taken - posted == (lastIsEmpty() ? 1 : 0) && writesAccepted == writesPosted;
  }

  /** Holds back every later frame until {@link #onWritePosted} has been called as often. */
  public void onWriteAccepted() {
    writesAccepted++;
    items++;
  }

  public void onWritePosted() {
    writesPosted++;
  }

  /** Posts the buffers that have a credit, in one chain, and returns how many. */
  public int post() {
    if (lastIsEmpty()) { // Its claim was aborted, or sent inline.
      closeLast();
      giveBack(numbers[--taken & mask]);
    }
    if (posted == taken || !credits.canSend()) {
      return 0;
    }
    if (taken - posted == 1 && lastIsOpen && lastBarrier <= writesPosted) {
      int length = capacity - room;
      closeLast();
      posted++;
      Frames.putCredits(lastAddress, credits.spend());
      describe(single, WorkId.SEND, lastAddress, Frames.pad(last, 0, length), lastKey);
      queuePair.post(single);
      return 1;
    }
    return postChain();
  }

  private int postChain() {
    noteLast();
    int count = 0;
    for (;
        posted != taken && credits.canSend() && barriers[posted & mask] <= writesPosted;
        count++) {
      describeNext(requests[count], lengths[posted & mask]);
      if (count > 0) {
        requests[count - 1].next(requests[count]);
      }
    }
    if (count > 0) {
      if (posted == taken) {
        closeLast();
      }
      queuePair.post(requests[0]);
    }
    return count;
  }

  private void describeNext(SendRequest request, int length) {
    SendPool.Buffer buffer = buffer(numbers[posted++ & mask]);
    Frames.putCredits(buffer.bytes(), 0, credits.spend());
    describe(
        request,
        WorkId.SEND,
        buffer.address(),
        Frames.pad(buffer.bytes(), 0, length),
        buffer.key());
  }

  /** Copies what is known of the last buffer into the arrays, unless that is posted or dropped. */
  private void noteLast() {
    if (lastIsOpen) {
      lengths[(taken - 1) & mask] = capacity - room;
      barriers[(taken - 1) & mask] = lastBarrier;
    }
  }

  /**
   * Posts a send of credits alone, which may pass the buffers. Returns false if it cannot go now.
   */
  public boolean postCredits() {
    if (!credits.canSend()
        || creditSendsPosted - creditSendsCompleted == ReceiveWindow.CREDIT_SLOTS) {
      return false;
    }
    Slab slab = receives.slab();
    int offset = receives.creditsOffset(creditSendsPosted++ & (ReceiveWindow.CREDIT_SLOTS - 1));
    Frames.putCredits(slab.bytes, offset, credits.spend());
    int length = Frames.pad(slab.bytes, offset, Frames.SEND_HEADER_BYTES);
    describe(requests[0], WorkId.CREDITS, slab.address + offset, length, slab.key);
    queuePair.post(requests[0]);
    return true;
  }

  public void onSendCompleted() {
    giveBack(numbers[completed++ & mask]);
  }

  public void onCreditsCompleted() {
    creditSendsCompleted++;
  }

  public boolean hasUnposted() {
    return posted != taken;
  }

  public int inFlight() {
    return posted - completed + creditSendsPosted - creditSendsCompleted;
  }

  /** Drops the frames that are not posted yet, if any of them waits for a write. */
  public void dropBehindWrites() {
    noteLast();
    while (taken != posted && barriers[(taken - 1) & mask] > writesPosted) {
      giveBack(numbers[--taken & mask]);
      closeLast();
    }
    writesAccepted = writesPosted;
  }

  /** Gives every buffer back, once the queue pair is destroyed. */
  public void release() {
    while (completed != taken) {
      onSendCompleted();
    }
    posted = taken;
    closeLast();
    pool.cancel(poolWaiter);
  }

  @Override
  public String toString() {
    return "sending=" + (posted - completed) + " queued=" + (taken - posted);
  }

  private void describe(SendRequest request, int kind, long address, int length, int key) {
    request.send(WorkId.of(owner, kind, 0)).segment(address, length, key);
    if (length <= inlineBytes) {
      request.inline();
    }
  }

  /** Takes a frame's room, and returns its address. */
  private long take(int length) {
    int before = room;
    room = Objects.checkIndex(before - Frames.HEADER_BYTES - length, before);
    lastBarrier = writesAccepted;
    items++;
    return end - before;
  }

  private boolean lastIsEmpty() {
    return room == capacity - Frames.SEND_HEADER_BYTES;
  }

  private void closeLast() {
    lastIsOpen = false;
    room = 0;
  }

  private SendPool.Buffer buffer(int number) {
    return number == SendPool.OWN ? own : pool.get(number);
  }

  private void giveBack(int number) {
    if (number == SendPool.OWN) {
      ownIsTaken = false;
      pool.countOwn(-1);
    } else {
      pool.release(number);
    }
  }

  private int takeNumber() {
    if (!ownIsTaken) {
      ownIsTaken = true;
      pool.countOwn(1);
      return SendPool.OWN;
    }
    int number = pool.take();
    if (number == SendPool.NONE && !awaitsPool) {
      awaitsPool = true;
      pool.await(poolWaiter);
    }
    return number;
  }

  private boolean takeBuffer() {
    int number = taken - completed == window ? SendPool.NONE : takeNumber();
    if (number == SendPool.NONE) {
      return false;
    }
    noteLast();
    numbers[taken++ & mask] = number;
    if (number != lastNumber) { // A lone message finds the buffer of the one before.
      SendPool.Buffer buffer = buffer(number);
      lastNumber = number;
      last = buffer.bytes();
      lastAddress = buffer.address();
      end = lastAddress + capacity;
      lastKey = buffer.key();
    }
    lastIsOpen = true;
    lastBarrier = writesAccepted;
    room = capacity - Frames.SEND_HEADER_BYTES;
    return true;
  }
}

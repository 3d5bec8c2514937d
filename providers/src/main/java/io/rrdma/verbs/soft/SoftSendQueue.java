package io.rrdma.verbs.soft;

import io.rrdma.verbs.Completion.Status;
import io.rrdma.verbs.SendRequest;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A queue pair's requests, which complete in order. Those from {@code completed} to {@code sent}
 * wait for a response or for their source, or behind one that does; those from there to {@code
 * posted} wait to be sent.
 */
final class SoftSendQueue extends SoftWorkQueue {
  final SoftCompletionQueue completions;
  int initiatorDepth;
  private final int queuePair;
  private final DomainScope scope;
  private final SendSlots slots;
  private int completed;
  private int sent;
  private int posted;
  private int answeredBytes;
  private int awaited;
  private int borrowed;
  private int unsignalled;
  private int staged;
  private int lastRemoteQueue;

  SoftSendQueue(
      DeviceCore core,
      DomainScope scope,
      int queuePair,
      int depth,
      SoftCompletionQueue completions,
      SendSlots slots) {
    super(core, "send queue", depth);
    this.scope = scope;
    this.queuePair = queuePair;
    this.completions = completions;
    this.slots = slots;
    completed = sent = posted = core.firstIndex;
  }

  /** Writes a checked request into its slot, where nothing looks at it before {@link #commit}. */
  void stage(SendRequest request, Segments segments, int position) {
    int used = posted + staged - completed;
    if (used == slots.capacity() && held < depth) {
      core.queueBytes += grow(used);
    }
    hold(position);
    slots.store(posted + staged++, request, segments);
  }

  void commit() {
    posted += staged;
    staged = 0;
  }

  void rollBack() {
    release(staged);
    staged = 0;
  }

  boolean hasUnsent() {
    return sent != posted;
  }

  boolean isIdle() {
    return completed == posted;
  }

  /** Describes the next request, if there is one that need not wait for a response. */
  boolean load(SoftMessage message) {
    if (sent == posted
        || (awaited > 0 && (slots.flags(sent) & SendSlots.FENCED) != 0)
        || (slots.operation(sent) >= SoftMessage.READ && awaited >= initiatorDepth)) {
      return false;
    }
    slots.load(sent, message);
    if (awaited > 0 && message.remoteQueue != lastRemoteQueue) {
      return false; // Two XRC queues would answer in no fixed order.
    }
    lastRemoteQueue = message.remoteQueue;
    return true;
  }

  /** Whether a read or an atomic has been sent and not yet answered. */
  boolean awaitsResponse() {
    return awaited > 0;
  }

  /** The request that was loaded has gone, and is done unless the peer must answer it. */
  void onSent(boolean needsResponse) {
    if (needsResponse) {
      slots.toggle(sent, SendSlots.AWAITED);
      awaited++;
    }
    sent++;
    completeInOrder();
  }

  /** Whether a request that has gone is still to complete. */
  boolean hasOutstanding() {
    return completed != sent;
  }

  /** The request that was loaded has gone, but the link still needs its source. */
  void onBorrowed() {
    slots.toggle(sent++, SendSlots.BORROWED);
    borrowed++;
  }

  /** The link has finished with the oldest source that it borrowed, if there is one. */
  void onReturned() {
    if (borrowed > 0) {
      int index = completed;
      while ((slots.flags(index) & SendSlots.BORROWED) == 0) {
        index++;
      }
      slots.toggle(index, SendSlots.BORROWED);
      borrowed--;
      completeInOrder();
    }
  }

  /** Fails the request that was loaded, and flushes those before it. */
  void failLoaded(Status status) {
    failAt(sent, status);
  }

  /** Places part of the response to the oldest read. */
  @Nullable SoftFault onReadResponse(
      int key, long address, MemorySegment source, long offset, int length, boolean last) {
    if (awaited == 0 || slots.operation(completed) != SoftMessage.READ) {
      return badResponse();
    }
    Segments sink = core.sink;
    slots.describe(completed, sink);
    long rest = sink.total() - answeredBytes - length;
    boolean misdirected = key != sink.firstKey() || address != sink.firstAddress() + answeredBytes;
    if (rest < 0 || (last && rest != 0) || (length > 0 && misdirected)) {
      return badResponse();
    } else if (!sink.allowed(scope, SoftRegion.LOCAL_WRITE)) {
      return badSink();
    }
    sink.scatter(answeredBytes, source, offset, length);
    answeredBytes += length;
    if (last) {
      onAnswered();
    }
    return null;
  }

  /** Places the value that the oldest atomic found. */
  @Nullable SoftFault onAtomicResponse(int tag, long value) {
    if (awaited == 0 || slots.operation(completed) <= SoftMessage.READ || tag != completed) {
      return badResponse();
    }
    Segments sink = core.sink;
    slots.describe(completed, sink);
    if (!sink.allowed(scope, SoftRegion.LOCAL_WRITE)) {
      return badSink();
    }
    SoftRegion region = Objects.requireNonNull(core.regions.get(sink.firstKey()));
    region.memory.set(ValueLayout.JAVA_LONG_UNALIGNED, sink.firstAddress() - region.address, value);
    onAnswered();
    return null;
  }

  /** Ends the oldest request with an error, if there is one. */
  boolean failOldest(Status status) {
    if (completed == posted) {
      return false;
    }
    failAt(completed, status);
    return true;
  }

  void flush() {
    if (completed != posted) {
      failAt(posted - 1, Status.FLUSHED);
    }
  }

  /** Forgets every request. */
  void clear() {
    completed = sent = posted;
    answeredBytes = awaited = borrowed = unsignalled = staged = 0;
    release(held);
  }

  /** Doubles a ring that started small, and returns the bytes that this adds. */
  private long grow(int used) {
    slots.resize(2 * used, completed, used);
    return slots.bytes() / 2;
  }

  private void failAt(int index, Status status) {
    for (; completed != index + 1; completed++) {
      int outcome = SoftCompletion.outcome(completed == index ? status : Status.FLUSHED);
      finish(slots.id(completed), outcome | slots.operation(completed), 0, true);
    }
    sent = completed;
    awaited = borrowed = 0;
  }

  private SoftFault badResponse() {
    if (awaited > 0) {
      failAt(completed, Status.BAD_RESPONSE);
    }
    return SoftFault.BAD_RESPONSE;
  }

  private SoftFault badSink() {
    failAt(completed, Status.LOCAL_PROTECTION_ERROR);
    return SoftFault.LOCAL_BUFFER;
  }

  private void onAnswered() {
    answeredBytes = 0;
    awaited--;
    slots.toggle(completed, SendSlots.AWAITED);
    completeInOrder();
  }

  private void completeInOrder() {
    for (; completed != sent; completed++) {
      int flags = slots.flags(completed);
      if ((flags & (SendSlots.AWAITED | SendSlots.BORROWED)) != 0) {
        return;
      }
      boolean signalled = (flags & SendSlots.SIGNALLED) != 0;
      finish(slots.id(completed), slots.operation(completed), slots.length(completed), signalled);
    }
  }

  private void finish(long id, int outcome, int length, boolean signalled) {
    if (signalled) {
      completions.add(id, outcome, length, queuePair, this, unsignalled + 1, 0, 0);
      unsignalled = 0;
    } else {
      unsignalled++;
    }
  }
}

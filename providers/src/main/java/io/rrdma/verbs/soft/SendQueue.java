package io.rrdma.verbs.soft;

import io.rrdma.verbs.Completion.Status;
import io.rrdma.verbs.PostException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.SendRequest;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import org.jspecify.annotations.Nullable;

/**
 * A queue pair's requests, which complete in order. Those from {@code completed} to {@code sent}
 * wait for a response, or behind one that does; those from there to {@code posted} wait to be sent.
 */
final class SendQueue extends WorkQueue {
  final SoftCompletionQueue completions;
  int initiatorDepth;
  private final SoftQueuePair owner;
  private final SendSlots slots;
  private int completed;
  private int sent;
  private int posted;
  private int sentBytes;
  private int answeredBytes;
  private int awaited;
  private int unsignalled;
  private int staged;
  private int lastRemoteQueue;

  SendQueue(SoftQueuePair owner, SoftCompletionQueue completions, SendSlots slots) {
    super(owner.device, owner.config().sendDepth());
    this.owner = owner;
    this.completions = completions;
    this.slots = slots;
    completed = sent = posted = device.firstIndex;
  }

  /** Queues a request, of which {@code position} came before it in its chain. */
  void enqueue(SendRequest request, int position) {
    stage(request, position);
    commit();
  }

  /** Writes a request into its slot, where nothing looks at it before {@link #commit}. */
  void stage(SendRequest request, int position) {
    int length = SendRules.check(owner, request, device.sink, position);
    if (held == depth) {
      throw new PostException(
          Reason.QUEUE_FULL,
          "All " + depth + " slots of the send queue are held: poll completions first",
          position);
    }
    if (loan != null) {
      loan.borrow(position);
    }
    slots.store(posted + staged++, request, length, device.sink);
    held++;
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

  /** Offers the next request to the link. */
  Transmitter.Step sendNext(Link link) {
    int flags = slots.flags(sent);
    boolean answered = slots.operation(sent) >= Outbound.READ;
    if ((awaited > 0 && (flags & SendSlots.FENCED) != 0)
        || (answered && awaited >= initiatorDepth)) {
      return Transmitter.Step.NOTHING;
    }
    Outbound message = device.outbound;
    slots.load(sent, message);
    message.offset = sentBytes;
    if (awaited > 0 && message.remoteQueue != lastRemoteQueue) {
      return Transmitter.Step.NOTHING; // Two XRC queues would answer in no fixed order.
    }
    lastRemoteQueue = message.remoteQueue;
    if (!message.segments.allowed(owner.domain, answered ? SoftRegion.LOCAL_WRITE : 0)) {
      if (completed == sent || sentBytes > 0) {
        failAt(sent, Status.LOCAL_PROTECTION_ERROR);
        owner.abort(Fault.LOCAL_BUFFER, false);
      }
      return Transmitter.Step.NOTHING;
    }
    if (message.operation == Outbound.READ && link.canReadDirectly(message)) {
      if (awaited > 0) {
        return Transmitter.Step.NOTHING;
      } else if (link.readDirectly(message)) {
        sent++;
        completeInOrder();
        return Transmitter.Step.SENT;
      }
    }
    boolean whole = link.send(message);
    if (!owner.isConnected()) {
      return Transmitter.Step.NOTHING;
    } else if (!whole) {
      sentBytes = message.offset;
      return Transmitter.Step.BLOCKED;
    }
    sentBytes = 0;
    if (answered) {
      slots.toggle(sent, SendSlots.AWAITED);
      awaited++;
    }
    sent++;
    completeInOrder();
    return Transmitter.Step.SENT;
  }

  /** Places part of the response to the oldest read. */
  @Nullable Fault onReadResponse(
      int key, long address, MemorySegment source, long offset, int length, boolean last) {
    if (awaited == 0 || slots.operation(completed) != Outbound.READ) {
      return badResponse();
    }
    Segments sink = device.sink;
    slots.describe(completed, sink);
    long rest = sink.total() - answeredBytes - length;
    boolean misdirected = key != sink.firstKey() || address != sink.firstAddress() + answeredBytes;
    if (rest < 0 || (last && rest != 0) || (length > 0 && misdirected)) {
      return badResponse();
    } else if (!sink.allowed(owner.domain, SoftRegion.LOCAL_WRITE)) {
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
  @Nullable Fault onAtomicResponse(int tag, long value) {
    if (awaited == 0 || slots.operation(completed) == Outbound.READ || tag != completed) {
      return badResponse();
    }
    Segments sink = device.sink;
    slots.describe(completed, sink);
    if (!sink.allowed(owner.domain, SoftRegion.LOCAL_WRITE)) {
      return badSink();
    }
    SoftRegion region = device.regions.checked(sink.firstKey());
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
    sentBytes = answeredBytes = awaited = unsignalled = staged = 0;
    release(held);
  }

  private void failAt(int index, Status status) {
    for (; completed != index + 1; completed++) {
      int outcome = SoftCompletion.outcome(completed == index ? status : Status.FLUSHED);
      finish(slots.id(completed), outcome | slots.operation(completed), 0, true);
    }
    sent = completed;
    awaited = 0;
  }

  private Fault badResponse() {
    if (awaited > 0) {
      failAt(completed, Status.BAD_RESPONSE);
    }
    return Fault.BAD_RESPONSE;
  }

  private Fault badSink() {
    failAt(completed, Status.LOCAL_PROTECTION_ERROR);
    return Fault.LOCAL_BUFFER;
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
      if ((flags & SendSlots.AWAITED) != 0) {
        return;
      }
      boolean signalled = (flags & SendSlots.SIGNALLED) != 0;
      finish(slots.id(completed), slots.operation(completed), slots.length(completed), signalled);
    }
  }

  private void finish(long id, int outcome, int length, boolean signalled) {
    if (signalled) {
      completions.add(id, outcome, length, owner.number(), this, unsignalled + 1);
      unsignalled = 0;
    } else {
      unsignalled++;
    }
  }
}

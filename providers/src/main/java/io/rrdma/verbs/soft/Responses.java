package io.rrdma.verbs.soft;

/** The answers that a queue pair owes to its peer's reads and atomics, in order. */
final class Responses {
  private static final int WORDS = 4;

  private final SoftQueuePair owner;
  private long[] entries = {};
  private int capacity;
  private int first;
  private int count;
  private int sentBytes;

  Responses(SoftQueuePair owner) {
    this.owner = owner;
  }

  /** Forgets what is owed, and sets how much may be. */
  void reset(int responderResources) {
    capacity = responderResources;
    entries = new long[WORDS * capacity];
    first = count = sentBytes = 0;
  }

  boolean isEmpty() {
    return count == 0;
  }

  boolean isFull() {
    return count == capacity;
  }

  /** Owes a read's bytes at {@code subject}, or an atomic's old value in {@code subject}. */
  void add(int operation, int key, long subject, int length, int tag, long sinkAddress) {
    int at = WORDS * ((first + count++) % capacity);
    entries[at] = Words.pair(operation, length);
    entries[at + 1] = Words.pair(key, tag);
    entries[at + 2] = subject;
    entries[at + 3] = sinkAddress;
  }

  /** Offers the oldest answer to the link. */
  Transmitter.Step sendNext(Link link) {
    int at = WORDS * first;
    int key = Words.high(entries[at + 1]);
    Outbound message = owner.device.outbound;
    message.operation = Words.high(entries[at]);
    message.length = (int) entries[at];
    message.key = message.tag = (int) entries[at + 1];
    message.operand = entries[at + 2];
    message.address = entries[at + 3];
    message.offset = sentBytes;
    message.flags = 0;
    message.inline = false;
    message.segments.clear();
    message.segments.add(entries[at + 2], message.length, key);
    if (!message.segments.allowed(owner.domain, SoftRegion.REMOTE_READ)) {
      owner.abort(Fault.BAD_KEY, true);
      return Transmitter.Step.NOTHING;
    }
    boolean whole = link.send(message);
    if (!owner.isConnected()) {
      return Transmitter.Step.NOTHING;
    } else if (!whole) {
      sentBytes = message.offset;
      return Transmitter.Step.BLOCKED;
    }
    sentBytes = 0;
    first = (first + 1) % capacity;
    count--;
    return Transmitter.Step.SENT;
  }
}

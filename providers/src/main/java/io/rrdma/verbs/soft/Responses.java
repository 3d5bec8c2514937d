package io.rrdma.verbs.soft;

/** The answers that a queue pair owes to its peer's reads and atomics, in order. */
final class Responses {
  private static final int WORDS = 4;

  private long[] entries = {};
  private int capacity;
  private int first;
  private int count;

  /** Forgets what is owed, and sets how much may be. */
  void reset(int responderResources) {
    capacity = responderResources;
    entries = new long[WORDS * capacity];
    first = count = 0;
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

  /** Describes the oldest answer. */
  void load(SoftMessage message) {
    int at = WORDS * first;
    int key = Words.high(entries[at + 1]);
    message.operation = Words.high(entries[at]);
    message.length = (int) entries[at];
    message.key = message.tag = (int) entries[at + 1];
    message.operand = entries[at + 2];
    message.address = entries[at + 3];
    message.flags = 0;
    message.inline = false;
    message.segments.clear();
    message.segments.add(entries[at + 2], message.length, key);
  }

  void onSent() {
    first = (first + 1) % capacity;
    count--;
  }
}

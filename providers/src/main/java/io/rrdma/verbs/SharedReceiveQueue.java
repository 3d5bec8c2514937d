package io.rrdma.verbs;

/** Receives that several queue pairs take from. They are not flushed when one of those fails. */
public interface SharedReceiveQueue extends AutoCloseable {
  /** Names the queue in its events. That of an XRC queue is also what its senders quote. */
  int number();

  /** The granted number of slots, which may exceed the request. */
  int depth();

  /** As {@link QueuePair#post(ReceiveRequest)}. */
  void post(ReceiveRequest first);

  /**
   * Asks for one {@link DeviceEvent.Type#SRQ_LIMIT_REACHED}, when a message leaves fewer than
   * {@code limit} receives. A limit of 0 asks for none.
   */
  void armLimit(int limit);

  /** Destroys the queue, once no queue pair uses it. */
  @Override
  void close();
}

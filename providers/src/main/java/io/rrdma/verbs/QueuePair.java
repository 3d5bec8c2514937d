package io.rrdma.verbs;

/** A send queue and a receive queue, which for most types are connected to one peer. */
public interface QueuePair extends AutoCloseable {
  /** Receives may be posted from {@code INIT} on, and sends in {@code READY_TO_SEND}. */
  enum State {
    RESET,
    INIT,
    READY_TO_RECEIVE,
    READY_TO_SEND,
    ERROR
  }

  /** The service that a queue pair gives. */
  enum Type {
    /** Reliable and connected. */
    RC,
    /** Connected, with sends and writes. What cannot be placed is dropped in silence. */
    UC,
    /** Sends of at most one MTU to any destination, which may be dropped. */
    UD,
    /** Reliable, with no receive queue. It reaches every shared queue of an {@link XrcDomain}. */
    XRC_SEND
  }

  int number();

  /** What was granted, which may exceed the request. */
  QueuePairConfig config();

  /** Queries the state. On an adapter this is a system call. */
  State state();

  /** Whether this queue pair can use a capability, which may depend on its peer too. */
  boolean supports(Capability capability);

  /** Changes the state. A change that is refused changes nothing. */
  void modify(Transition transition);

  /**
   * Posts a chain of requests. The request objects may be reused at once. Their buffers are the
   * device's until a completion for them or a later request is polled, unless they are inline.
   * Until then they also hold their slots. In state {@code ERROR} a request is flushed, or on some
   * devices refused or never completed.
   *
   * @throws PostException for the first request that was refused
   */
  void post(SendRequest first);

  /**
   * Posts a chain of receives. The request objects may be reused at once, and the buffers when
   * their completions are polled.
   *
   * @throws PostException for the first request that was refused
   */
  void post(ReceiveRequest first);

  /**
   * Posts a request that ties the remote key of a region that {@link MemoryRegion#needsBinding} to
   * this queue pair. It takes a slot of the send queue, and the key works from its completion until
   * the region or the queue pair is closed.
   *
   * @throws PostException if the request was refused
   */
  default void bind(long id, MemoryRegion region) {
    throw new RdmaException(
        RdmaException.Reason.INVALID_ARGUMENT, "No region of this device needs binding");
  }

  /**
   * Starts to post requests that take effect together or not at all. The queue pair needs {@link
   * QueuePairConfig.Feature#SEND_BATCHES}, and takes no other send until this thread ends the
   * batch.
   */
  default SendBatch startBatch() {
    throw new UnsupportedCapabilityException(
        config().sendCompletions().device().name(), Capability.SEND_BATCHES);
  }

  /**
   * Has a {@code UD} queue pair receive a multicast group's datagrams. Detach before closing.
   *
   * @param lid the group's LID on InfiniBand, else 0
   */
  default void attach(Gid group, int lid) {
    throw new UnsupportedCapabilityException(
        config().sendCompletions().device().name(), Capability.MULTICAST);
  }

  /** Undoes {@link #attach}. */
  default void detach(Gid group, int lid) {
    throw new UnsupportedCapabilityException(
        config().sendCompletions().device().name(), Capability.MULTICAST);
  }

  /**
   * Destroys the queue pair. The device no longer touches its buffers, and unfinished requests do
   * not complete. Some devices still return completions that were already queued.
   */
  @Override
  void close();
}

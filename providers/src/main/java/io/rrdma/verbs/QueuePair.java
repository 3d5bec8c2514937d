package io.rrdma.verbs;

/** A send queue and a receive queue, connected to one peer. */
public interface QueuePair extends AutoCloseable {
  /** Receives may be posted from {@code INIT} on, and sends in {@code READY_TO_SEND}. */
  enum State {
    RESET,
    INIT,
    READY_TO_RECEIVE,
    READY_TO_SEND,
    ERROR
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
   * Destroys the queue pair. The device no longer touches its buffers, and unfinished requests do
   * not complete. Some devices still return completions that were already queued.
   */
  @Override
  void close();
}

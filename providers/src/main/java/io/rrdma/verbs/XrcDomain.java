package io.rrdma.verbs;

/** Shared receive queues, in any number of processes, that one connection can reach. */
public interface XrcDomain extends AutoCloseable {
  /** What opening does about a domain that exists, or does not. */
  enum Mode {
    /** Fails with {@code INVALID_ARGUMENT} if there is none. */
    OPEN,
    /** Makes one if there is none. */
    CREATE,
    /** Fails with {@code IN_USE} if there is one. */
    CREATE_NEW
  }

  /**
   * One reference to the queue pair that an {@code XRC_SEND} queue pair connects to. It has no
   * queues, receives from {@code READY_TO_RECEIVE} on, and ends with its last reference.
   */
  interface Receiver extends AutoCloseable {
    int number();

    QueuePair.State state();

    void modify(Transition transition);

    @Override
    void close();
  }

  /** Creates a queue whose receives complete on {@code completions}. */
  SharedReceiveQueue createSharedReceiveQueue(
      ProtectionDomain domain, CompletionQueue completions, int depth, int maxSegments);

  /** Creates a receiver in state {@code RESET}. */
  Receiver createReceiver();

  /** Takes another reference to a receiver of this domain, which any process may have made. */
  Receiver openReceiver(int number);

  /** Gives up this reference, once its queues and receivers are closed. */
  @Override
  void close();
}

package io.rrdma.verbs;

import java.util.Set;

/** A change of a queue pair's state, with the attributes that the change requires. */
public sealed interface Transition {
  /**
   * From {@code RESET} or {@code INIT}.
   *
   * @param access what the peer may do through this queue pair
   * @param partitionIndex the entry of the port's P_Key table
   */
  record ToInit(int port, Set<MemoryAccess> access, int partitionIndex) implements Transition {
    /** In the port's first partition. */
    public ToInit(int port, Set<MemoryAccess> access) {
      this(port, access, 0);
    }
  }

  /**
   * From {@code INIT}.
   *
   * @param mtu the path MTU in bytes
   * @param responderResources how many of the peer's reads and atomics are served at once
   * @param minRnrTimer the code of how long a sender that found no receive must wait
   */
  record ToReadyToReceive(
      AddressVector peer,
      int peerQueuePair,
      int mtu,
      int receivePsn,
      int responderResources,
      int minRnrTimer)
      implements Transition {}

  /**
   * From {@code READY_TO_RECEIVE}.
   *
   * @param timeout an acknowledgement is awaited for 4.096 µs times two to this power
   * @param rnrRetries how often a send that finds no receive is repeated; 7 is for ever
   * @param initiatorDepth how many reads and atomics may be outstanding
   */
  record ToReadyToSend(int sendPsn, int timeout, int retries, int rnrRetries, int initiatorDepth)
      implements Transition {}

  /**
   * Takes a {@code UD} queue pair from {@code RESET} all the way to {@code READY_TO_SEND}, since it
   * has no peer to wait for.
   *
   * @param queueKey datagrams with another Q_Key are dropped
   * @param partitionIndex the entry of the port's P_Key table
   */
  record ToDatagrams(int port, int queueKey, int sendPsn, int partitionIndex)
      implements Transition {
    /** In the port's first partition. */
    public ToDatagrams(int port, int queueKey, int sendPsn) {
      this(port, queueKey, sendPsn, 0);
    }
  }

  /** From any state but {@code RESET}. Every unfinished request is flushed. */
  record ToError() implements Transition {}

  /** From any state. Unfinished requests are dropped without completions. */
  record ToReset() implements Transition {}
}

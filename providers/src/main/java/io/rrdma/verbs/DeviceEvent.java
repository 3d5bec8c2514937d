package io.rrdma.verbs;

/**
 * An asynchronous event of a device.
 *
 * @param port the port's number for a port event, else 0
 * @param queuePair the queue pair's number for a queue-pair event, else 0
 * @param sharedQueue the shared receive queue's number for such a queue's event, else 0
 */
public record DeviceEvent(Type type, int port, int queuePair, int sharedQueue) {
  /** An event that concerns no shared receive queue. */
  public DeviceEvent(Type type, int port, int queuePair) {
    this(type, port, queuePair, 0);
  }

  /** What happened. Later releases may add values. */
  public enum Type {
    /** A completion queue overran, and is dead. */
    CQ_ERROR,
    QP_FATAL,
    QP_REQUEST_ERROR,
    QP_ACCESS_ERROR,
    COMMUNICATION_ESTABLISHED,
    SEND_QUEUE_DRAINED,
    PATH_MIGRATED,
    PATH_MIGRATION_ERROR,
    DEVICE_FATAL,
    PORT_ACTIVE,
    PORT_ERROR,
    LID_CHANGE,
    PKEY_CHANGE,
    SM_CHANGE,
    SRQ_ERROR,
    SRQ_LIMIT_REACHED,
    QP_LAST_WQE_REACHED,
    CLIENT_REREGISTER,
    GID_CHANGE,
    /** The device was closed. No event follows. */
    CLOSED
  }
}

package io.rrdma.verbs.engine;

/** A device whose queues and registered memory count against the limit on locked memory. */
public interface Pinning {
  /** That limit, or {@link Long#MAX_VALUE} if there is none. */
  long lockableBytes();

  /** The NUMA node that the device is attached to, or -1 if the host does not say. */
  int numaNode();

  /** Whether an unsignalled send's buffer is free once a later request has completed. */
  boolean freesUnsignalledBuffers();
}

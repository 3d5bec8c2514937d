package io.rrdma.verbs;

/** A destination for the datagrams of its protection domain's queue pairs. */
public interface AddressHandle extends AutoCloseable {
  /** The queue-pair number that goes with a multicast group. */
  int MULTICAST_QUEUE_PAIR = 0xff_ffff;

  AddressVector destination();

  @Override
  void close();
}

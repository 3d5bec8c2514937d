package io.rrdma.transport.link;

/** Counts a connection's one-sided writes, so that a message can wait for those before it. */
public final class WriteOrder {
  public long accepted;
  public long posted;

  public WriteOrder() {}
}

package io.rrdma.transport;

/** What a grant lets the peer do. */
public enum Access {
  READ(1),
  WRITE(2),
  READ_WRITE(3),
  /** Compare-and-swap and fetch-and-add. */
  ATOMIC(4),
  ALL(7);

  /** The rights as they travel in a {@link RemoteRegion}. */
  final int bits;

  Access(int bits) {
    this.bits = bits;
  }

  /** Whether this allows all that the other does. */
  public boolean includes(Access other) {
    return (bits & other.bits) == other.bits;
  }
}

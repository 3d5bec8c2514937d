package io.rrdma.verbs;

/** A port's 128-bit global address, as two big-endian halves. */
public record Gid(long high, long low) {
  /** Eight groups of four hexadecimal digits, as rdma-core's tools print it. */
  @Override
  public String toString() {
    return String.format("%016x%016x", high, low).replaceAll("(.{4})(?!$)", "$1:");
  }
}

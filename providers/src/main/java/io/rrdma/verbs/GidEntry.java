package io.rrdma.verbs;

/**
 * One entry of a port's GID table.
 *
 * @param networkInterface the interface that the entry belongs to, or empty
 */
public record GidEntry(int index, Gid gid, Type type, String networkInterface) {
  /** The protocol that the entry addresses. */
  public enum Type {
    INFINIBAND,
    ROCE_V1,
    ROCE_V2
  }
}

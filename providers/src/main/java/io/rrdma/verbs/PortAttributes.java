package io.rrdma.verbs;

/**
 * A port at the moment that it was queried.
 *
 * @param mtu the active MTU in bytes
 * @param lid the local identifier, which is 0 except on InfiniBand
 */
public record PortAttributes(int number, State state, LinkLayer linkLayer, int mtu, int lid) {
  /** The logical state. Only an active port carries traffic. */
  public enum State {
    DOWN,
    INIT,
    ARMED,
    ACTIVE
  }

  /** What the port is attached to. */
  public enum LinkLayer {
    INFINIBAND,
    ETHERNET,
    SHARED_MEMORY
  }
}

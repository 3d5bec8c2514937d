package io.rrdma.transport;

import java.util.concurrent.ThreadFactory;

/**
 * Loops that transports with the default settings share. A loop starts when a transport first needs
 * it and ends with the last one that uses it, so a pool has nothing to close. Any thread may call.
 *
 * <p>Each transport has its own listeners, connections, regions and limits, and closing it ends
 * only those. It shares its loops' threads, command rings, devices, send buffers and {@code
 * maxWindowBytes}, and the counters of these are the whole loop's. A loop that cannot go on ends
 * every transport that uses it, and is replaced for later ones.
 */
public interface LoopPool {
  /** A pool of at most so many loops, and at most one for each 4 MiB of heap. */
  static LoopPool of(int mostLoops, ThreadFactory threadFactory) {
    return TransportWiring.pool(mostLoops, threadFactory);
  }

  /**
   * Makes a transport on new loops while the pool may grow, and then on the least used.
   *
   * @param loops how many it gets, if the pool may have as many
   * @param maxConnections its own limit on each of them
   * @param serves whether it is a server's. Servers and clients are kept apart where they can be
   */
  Transport open(int loops, int maxConnections, boolean serves);
}

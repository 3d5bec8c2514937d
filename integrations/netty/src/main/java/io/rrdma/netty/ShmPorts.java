package io.rrdma.netty;

import java.util.BitSet;

/**
 * Numbers for the ends of shm channels, which have no ports, so that their socket addresses differ
 * within this JVM. Any thread may call.
 */
final class ShmPorts {
  private static final int FIRST = 1024;
  private static final int LAST = 65_535;
  private static final BitSet TAKEN = new BitSet();
  private static int previous = LAST;

  private ShmPorts() {}

  /** Returns 0 if all are taken. They are given in turn, downwards. */
  static synchronized int take() {
    int port = TAKEN.previousClearBit(previous);
    port = port >= FIRST ? port : TAKEN.previousClearBit(LAST);
    if (port < FIRST) {
      return 0;
    }
    TAKEN.set(port);
    previous = port - 1;
    return port;
  }

  static synchronized void release(int port) {
    TAKEN.clear(port);
  }
}

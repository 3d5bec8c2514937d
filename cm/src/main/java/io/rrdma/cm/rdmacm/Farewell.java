package io.rrdma.cm.rdmacm;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.ibv.ManagedQueuePair;

/**
 * The calls that disconnect, made once by whichever thread needs them first. Whoever goes on to end
 * the queue pair must not overtake them: an iWARP device would then reset TCP, and lose sends that
 * have completed.
 */
final class Farewell implements Runnable {
  private final KernelId id;
  private final ManagedQueuePair queuePair;
  private boolean said;

  Farewell(KernelId id, ManagedQueuePair queuePair) {
    this.id = id;
    this.queuePair = queuePair;
  }

  @Override
  public synchronized void run() {
    if (!said) {
      said = true;
      try {
        id.disconnect();
        queuePair.flush();
      } catch (RdmaException e) {
        // Whoever called has more to end, and the device or the id is gone.
        if (e.reason() != RdmaException.Reason.CLOSED) {
          KernelEndpoint.ERRORS.report("Ending a connection failed", e);
        }
      }
    }
  }
}

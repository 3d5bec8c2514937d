package io.rrdma.transport;

import io.rrdma.transport.quota.Heap;
import io.rrdma.transport.quota.Quota;
import io.rrdma.verbs.RdmaException;
import java.util.concurrent.CompletableFuture;

/** What the loops of one transport have in common. Any thread may use it. */
final class Shared {
  /** Large messages that are partly received. */
  final Quota arriving;

  /** The copies of large messages that are partly sent. */
  final Quota unsent = Quota.ofHeap(Heap.BYTES / 8);

  /** Completes if a loop cannot go on, which ends the others too. */
  final CompletableFuture<RdmaException> failure = new CompletableFuture<>();

  Shared(TransportSettings settings) {
    arriving = Quota.ofHeap(settings.maxReassemblyBytes);
  }
}

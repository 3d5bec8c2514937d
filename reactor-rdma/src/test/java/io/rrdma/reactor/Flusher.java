package io.rrdma.reactor;

import io.rrdma.verbs.CompletionQueue;
import io.rrdma.verbs.Device;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.ReceiveRequest;
import io.rrdma.verbs.Transition;
import java.util.Set;

/** Makes completions with no peer: a queue pair in the error state flushes what is posted. */
final class Flusher implements AutoCloseable {
  final CompletionQueue queue;
  private final ProtectionDomain domain;
  private final QueuePair pair;
  private long nextId;

  Flusher(Device device, int capacity) {
    queue = device.createCompletionQueue(capacity, () -> {});
    domain = device.allocateProtectionDomain();
    pair = domain.createQueuePair(QueuePairConfig.of(queue, 1, 2 * queue.capacity() + 1));
    pair.modify(new Transition.ToInit(1, Set.of()));
    pair.modify(new Transition.ToError());
  }

  Flusher complete(long count) {
    for (int i = 0; i < count; i++) {
      pair.post(new ReceiveRequest().receive(nextId++));
    }
    return this;
  }

  @Override
  public void close() {
    pair.close();
    queue.close();
    domain.close();
  }
}

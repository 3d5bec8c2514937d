package io.rrdma.reactor.call;

import java.util.Queue;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import reactor.util.concurrent.Queues;

/** Carries a publisher's messages, and then its end, from one thread at a time to the loop. */
final class Handoff<T> {
  private final Queue<T> queue;
  private volatile @Nullable Object end;

  Handoff(int capacity) {
    queue = Queues.<T>get(capacity).get();
  }

  /** Returns false if there is no room. */
  boolean offer(T message) {
    return queue.offer(message);
  }

  /** Only the first end counts. */
  void end(Object signal) {
    if (end == null) {
      end = signal;
    }
  }

  boolean isEmpty() {
    return queue.isEmpty();
  }

  /** Passes on the messages, and returns the end if none can follow. */
  @Nullable Object drain(Consumer<T> consumer) {
    Object signal = end; // Read first: a message that precedes it is then certain to be seen.
    // A poll alone takes a message whose offer is still running. If the consumer then asks for
    // more, switchOnFirst sends the next from another thread, and two offers overlap.
    for (int left = queue.size(); left > 0; left--) {
      T message = queue.poll();
      if (message != null) { // The consumer may have drained the rest itself.
        consumer.accept(message);
      }
    }
    return signal;
  }
}

package io.rrdma.transport.device;

import io.rrdma.transport.link.Teardown;
import io.rrdma.transport.poll.PollingLoop;
import io.rrdma.verbs.CompletionQueue;
import io.rrdma.verbs.Device;
import io.rrdma.verbs.RdmaException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/**
 * A loop's completion queues on one device. Each has room for all that its connections can have
 * waiting, so none overruns. The loop polls every one, so another is made only when all are full.
 */
final class CompletionQueues {
  /** A locked queue starts at 1 MiB, which is enough for most loops. */
  private static final int FIRST_LOCKED_ENTRIES = (1 << 14) - 1;

  /** The room of so many connections is for the late completions of closed ones. */
  private static final int SPARE = 2;

  /** One queue, and its places for connections. */
  static final class Queue {
    final CompletionQueue completions;
    private final int places;
    private final AtomicInteger taken = new AtomicInteger();
    private boolean watched;

    private Queue(CompletionQueue completions, int places) {
      this.completions = completions;
      this.places = places;
    }

    void leave() {
      taken.decrementAndGet();
    }
  }

  private final Device device;
  private final PollingLoop loop;
  private final int connections;
  private final boolean startsSmall;
  private final List<Queue> queues = new CopyOnWriteArrayList<>();

  /**
   * Makes no queue yet.
   *
   * @param connections how many the loop plans for. Beyond them each queue doubles the places
   * @param startsSmall whether locked memory counts for more than the poll of a second queue
   */
  CompletionQueues(Device device, PollingLoop loop, int connections, boolean startsSmall) {
    this.startsSmall = startsSmall;
    this.device = device;
    this.loop = loop;
    this.connections = connections;
  }

  /**
   * Takes a place for a connection. Part of a control call.
   *
   * @param entriesEach the completions that one connection can have waiting
   * @param common the completions that any connections can have waiting beyond their own
   */
  synchronized Queue take(int entriesEach, int common) {
    Queue queue =
        queues.stream()
            .filter(known -> known.taken.get() < known.places)
            .findFirst()
            .orElseGet(() -> create(entriesEach, common));
    queue.taken.incrementAndGet();
    return queue;
  }

  /** Has the loop poll a queue, unless it does. */
  void watch(Queue queue, Consumer<Throwable> onFailure) {
    if (!queue.watched) {
      queue.watched = true;
      loop.watch(queue.completions, onFailure);
    }
  }

  void unwatchAll() {
    queues.forEach(queue -> loop.unwatch(queue.completions));
  }

  /** Part of a control call. */
  void close() {
    queues.forEach(queue -> Teardown.close(queue.completions));
  }

  private Queue create(int entriesEach, int common) {
    int least = common + (SPARE + 1) * entriesEach;
    int places = queues.stream().mapToInt(queue -> queue.places).sum();
    int left = places < connections ? connections - places : places;
    long wanted = least + Math.max(0L, left - 1) * entriesEach;
    if (queues.isEmpty() && startsSmall) {
      wanted = Math.min(wanted, Math.max(FIRST_LOCKED_ENTRIES, least + 15L * entriesEach));
    }
    int most = device.attributes().maxCompletionEntries();
    if (most < least) {
      throw new RdmaException(
          RdmaException.Reason.LIMIT_REACHED,
          "A completion queue of %s holds %d entries, too few for a connection: lower window"
              .formatted(device.name(), most));
    }
    CompletionQueue completions =
        Refusals.halving(
            (int) Math.min(wanted, most),
            least,
            entries -> device.createCompletionQueue(entries, loop::onNotification));
    queues.add(new Queue(completions, (completions.capacity() - common) / entriesEach - SPARE));
    return queues.getLast();
  }
}

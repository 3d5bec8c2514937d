package io.rrdma.transport;

import io.rrdma.transport.flow.WorkId;
import java.util.Arrays;
import java.util.BitSet;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A loop's connections, and the channels that wait for completions, by a work request's id. */
final class ConnectionTable {
  private final BitSet used = new BitSet();
  private @Nullable LoopConnection[] slots = new LoopConnection[16];
  private @Nullable Channel[] channels = new Channel[16];
  private int generation;
  private int size;

  /** Adds a connection, and returns what its ids must start with, which is never 0. */
  long add(LoopConnection connection) {
    int index = used.nextClearBit(0);
    if (index == slots.length) {
      slots = Arrays.copyOf(slots, 2 * index);
      channels = Arrays.copyOf(channels, 2 * index);
    }
    used.set(index);
    slots[index] = connection;
    size++;
    generation = generation == -1 ? 1 : generation + 1;
    return WorkId.owner(generation, index);
  }

  void remove(long owner) {
    used.clear(WorkId.index(owner));
    slots[WorkId.index(owner)] = null;
    size--;
  }

  /** Sets who takes a connection's completions. With null they are ignored. */
  void route(long owner, @Nullable Channel channel) {
    channels[WorkId.index(owner)] = channel;
  }

  /** The channel that waits for this completion, or null if that has gone. */
  @Nullable Channel find(long id) {
    Channel channel = channels[WorkId.index(id)];
    return channel != null && channel.owner == WorkId.ownerOf(id) ? channel : null;
  }

  int size() {
    return size;
  }

  long count(Predicate<LoopConnection> test) {
    return Arrays.stream(slots).filter(held -> held != null && test.test(held)).count();
  }

  /** Another thread may call, to see roughly what is there. */
  void forEach(Consumer<LoopConnection> action) {
    for (LoopConnection connection : slots) {
      if (connection != null) {
        action.accept(connection);
      }
    }
  }
}

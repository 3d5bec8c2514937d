package io.rrdma.transport;

import io.rrdma.transport.flow.WorkId;
import java.util.Arrays;
import java.util.BitSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A loop's connections, found by a work request's id. */
final class ConnectionTable {
  private final BitSet used = new BitSet();
  private @Nullable LoopConnection[] slots = new LoopConnection[16];
  private int generation;
  private int size;

  /** Adds a connection, and returns what its ids must start with, which is never 0. */
  long add(LoopConnection connection) {
    int index = used.nextClearBit(0);
    if (index == slots.length) {
      slots = Arrays.copyOf(slots, 2 * index);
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

  /** The channel that waits for this completion, or null if that has gone. */
  @Nullable Channel find(long id) {
    LoopConnection connection = slots[WorkId.index(id)];
    return connection != null && connection.owner == WorkId.ownerOf(id)
        ? connection.listening
        : null;
  }

  int size() {
    return size;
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

package io.rrdma.reactor;

import io.rrdma.reactor.frame.Frames;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The open calls that this end of a session made. It chooses their ids, so each gets the next id
 * whose slot is free, and a look-up needs no hash and no search. For the loop's thread.
 */
final class MadeCalls {
  private @Nullable OutgoingCall<?, ?>[] slots = new OutgoingCall<?, ?>[8];
  private int lastId;
  private int size;

  MadeCalls(boolean client) {
    lastId = client ? -1 : 0;
  }

  /** Whether the id is one that this end gives out. */
  boolean owns(int id) {
    return ((id ^ lastId) & 1) == 0;
  }

  int size() {
    return size;
  }

  /** Lists the call, and gives it its id. */
  void add(OutgoingCall<?, ?> call) {
    if (2 * size >= slots.length) {
      grow();
    }
    int id = lastId + 2;
    while (id == Frames.CONTROL_STREAM || slots[slot(id)] != null) {
      id += 2;
    }
    lastId = id;
    call.id = id;
    slots[slot(id)] = call;
    size++;
  }

  @Nullable OutgoingCall<?, ?> get(int id) {
    OutgoingCall<?, ?> call = slots[slot(id)];
    return call != null && call.id == id ? call : null;
  }

  void remove(int id) {
    slots[slot(id)] = null;
    size--;
  }

  /** Adds the calls to the end of a list, oldest first. */
  void copyTo(List<Exchange.OfCall> list) {
    int start = list.size();
    for (OutgoingCall<?, ?> call : slots) {
      if (call != null) {
        list.add(call);
      }
    }
    list.subList(start, list.size())
        .sort((a, b) -> Integer.compareUnsigned(lastId - b.id, lastId - a.id));
  }

  /** Sets where ids go on, so that a test reaches their wrap. */
  void skipIds(int count) {
    lastId += 2 * count;
  }

  private int slot(int id) {
    return (id >>> 1) & (slots.length - 1);
  }

  /** Ids that had different slots still do in twice as many. */
  private void grow() {
    @Nullable OutgoingCall<?, ?>[] old = slots;
    slots = new OutgoingCall<?, ?>[2 * old.length];
    for (OutgoingCall<?, ?> call : old) {
      if (call != null) {
        slots[slot(call.id)] = call;
      }
    }
  }
}

package io.rrdma.verbs.ibv;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Spreads this process's completion queues over one device's interrupts. Any thread may call. */
final class CompletionVectors {
  private record Key(String device, int vectors) {}

  /** Each loop opens the device for itself, so the counts are not a context's. */
  private static final Map<Key, CompletionVectors> ALL = new ConcurrentHashMap<>();

  private final int[] users;
  private final int first;

  CompletionVectors(int count, long seed) {
    users = new int[Math.max(1, count)];
    first = Math.floorMod(seed, users.length);
  }

  /** Processes start at different vectors, so that those with one loop each spread too. */
  static CompletionVectors of(String device, int count) {
    return ALL.computeIfAbsent(
        new Key(device, count), _ -> new CompletionVectors(count, ProcessHandle.current().pid()));
  }

  /** Returns one of the least used. */
  synchronized int take() {
    int best = first;
    for (int i = 1; i < users.length; i++) {
      int vector = (first + i) % users.length;
      best = users[vector] < users[best] ? vector : best;
    }
    users[best]++;
    return best;
  }

  synchronized void giveBack(int vector) {
    users[vector]--;
  }
}

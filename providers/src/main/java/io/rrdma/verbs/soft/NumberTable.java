package io.rrdma.verbs.soft;

import java.util.List;
import java.util.function.IntFunction;
import java.util.function.IntSupplier;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** Finds objects by the numbers that it hands out. */
public final class NumberTable<T> {
  private final IntSupplier candidates;
  private final Int2ObjectHashMap<T> values = new Int2ObjectHashMap<>();

  /** Makes a table that draws its numbers from {@code candidates}. It never uses 0 or 1. */
  NumberTable(IntSupplier candidates) {
    this.candidates = candidates;
  }

  /** A table of 23-bit numbers that are not soon used again. */
  public static <T> NumberTable<T> counting() {
    int[] next = {0x10};
    return new NumberTable<>(() -> ++next[0] & 0x7f_ffff);
  }

  /** Adds what {@code maker} makes with a free number. */
  public T add(IntFunction<T> maker) {
    int number = freeNumber();
    T value = maker.apply(number);
    values.put(number, value);
    return value;
  }

  public @Nullable T get(int number) {
    return values.get(number);
  }

  public void remove(int number) {
    values.remove(number);
  }

  int size() {
    return values.size();
  }

  /** A snapshot. */
  public List<T> values() {
    return List.copyOf(values.values());
  }

  private int freeNumber() {
    while (true) {
      int number = candidates.getAsInt();
      if (number >>> 1 != 0 && !values.containsKey(number)) {
        return number;
      }
    }
  }
}

package io.rrdma.verbs.soft;

import java.util.ArrayList;
import java.util.List;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Finds objects by number with one array access. Only numbers whose low bits name a free slot are
 * handed out, and numbers that differ in those bits still do when the table doubles.
 */
public final class NumberTable<T> {
  private final IntSupplier candidates;
  private int[] numbers = new int[16];
  private @Nullable Object[] values = new Object[16];
  private int size;

  /** Makes a table that draws its numbers from {@code candidates}. It never uses 0 or 1. */
  public NumberTable(IntSupplier candidates) {
    this.candidates = candidates;
  }

  /** A table of 23-bit numbers that are not soon used again. */
  public static <T> NumberTable<T> counting() {
    int[] next = {0x10};
    return new NumberTable<>(() -> ++next[0] & 0x7f_ffff);
  }

  /** Picks a number, which stays free until the next {@link #put}. */
  public int freeNumber() {
    if (2 * size >= numbers.length) {
      grow();
    }
    while (true) {
      int number = candidates.getAsInt();
      if (number >>> 1 != 0 && values[number & (numbers.length - 1)] == null) {
        return number;
      }
    }
  }

  public void put(int number, T value) {
    numbers[number & (numbers.length - 1)] = number;
    values[number & (numbers.length - 1)] = value;
    size++;
  }

  @SuppressWarnings("unchecked")
  public @Nullable T get(int number) {
    int slot = number & (numbers.length - 1);
    return numbers[slot] == number ? (T) values[slot] : null;
  }

  public void remove(int number) {
    if (get(number) != null) {
      values[number & (numbers.length - 1)] = null;
      size--;
    }
  }

  public int size() {
    return size;
  }

  /** A snapshot. */
  public List<T> values() {
    List<T> all = new ArrayList<>(size);
    for (int slot = 0; slot < numbers.length; slot++) {
      T value = values[slot] == null ? null : get(numbers[slot]);
      if (value != null) {
        all.add(value);
      }
    }
    return all;
  }

  private void grow() {
    int[] oldNumbers = numbers;
    @Nullable Object[] oldValues = values;
    numbers = new int[2 * oldNumbers.length];
    values = new Object[numbers.length];
    for (int i = 0; i < oldNumbers.length; i++) {
      if (oldValues[i] != null) {
        numbers[oldNumbers[i] & (numbers.length - 1)] = oldNumbers[i];
        values[oldNumbers[i] & (numbers.length - 1)] = oldValues[i];
      }
    }
  }
}

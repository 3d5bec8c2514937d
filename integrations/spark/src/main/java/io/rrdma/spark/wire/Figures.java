package io.rrdma.spark.wire;

import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;

/** An executor's value of each {@link Figure}. Any thread may call. */
public final class Figures {
  private final Map<Figure, AtomicLong> values = new EnumMap<>(Figure.class);

  public Figures() {
    for (Figure figure : Figure.values()) {
      values.put(figure, new AtomicLong());
    }
  }

  public void add(Figure figure, long amount) {
    Objects.requireNonNull(values.get(figure)).addAndGet(amount);
  }

  public long get(Figure figure) {
    return Objects.requireNonNull(values.get(figure)).get();
  }
}

package io.rrdma.bench.compare;

import java.util.function.DoubleFunction;
import java.util.stream.DoubleStream;

/** The median and the extremes of some figures. */
record Spread(double median, double min, double max) {
  static Spread of(DoubleStream figures) {
    double[] sorted = figures.sorted().toArray();
    int count = sorted.length;
    return new Spread(
        (sorted[(count - 1) / 2] + sorted[count / 2]) / 2, sorted[0], sorted[count - 1]);
  }

  String range(DoubleFunction<String> format) {
    return format.apply(min) + " to " + format.apply(max);
  }
}

package io.rrdma.sparkdemo.jobs;

import java.io.Serializable;
import java.util.Iterator;
import java.util.List;
import java.util.SplittableRandom;
import org.apache.spark.api.java.JavaRDD;

/** Stands for a job's result, of which it has a hash for each row. */
public record Checksum(long rows, long value) implements Serializable {
  private static final Checksum EMPTY = new Checksum(0, 0);

  /** Of rows whose order counts. */
  public static Checksum inOrder(JavaRDD<Long> hashes) {
    return of(hashes.zipWithIndex().map(row -> row._1() * 31 + mix(row._2())));
  }

  /** Of rows in any order. */
  public static Checksum of(JavaRDD<Long> hashes) {
    return hashes.mapPartitions(rows -> List.of(of(rows)).iterator()).fold(EMPTY, Checksum::plus);
  }

  /** Spreads a number over all bits, so that errors do not cancel in a sum. */
  public static long mix(long number) {
    return new SplittableRandom(number).nextLong();
  }

  @Override
  public String toString() {
    return "%d rows, checksum %016x".formatted(rows, value);
  }

  static Checksum of(Iterator<Long> hashes) {
    Checksum sum = EMPTY;
    while (hashes.hasNext()) {
      sum = sum.plus(new Checksum(1, mix(hashes.next())));
    }
    return sum;
  }

  private Checksum plus(Checksum other) {
    return new Checksum(rows + other.rows, value + other.value);
  }
}

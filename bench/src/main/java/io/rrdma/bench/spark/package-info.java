/** Spark's shuffle, measured through the example, so that the suite needs no Spark. */
@NullMarked
package io.rrdma.bench.spark;

import org.jspecify.annotations.NullMarked;

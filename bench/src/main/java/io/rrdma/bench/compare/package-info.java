/** Comparisons in alternating pairs, and their reports. */
@NullMarked
package io.rrdma.bench.compare;

import org.jspecify.annotations.NullMarked;

/** JMH benchmarks of the parts of the message path, each on one thread. */
@NullMarked
package io.rrdma.bench.parts;

import org.jspecify.annotations.NullMarked;

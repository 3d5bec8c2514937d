/** The replicated store of the Ratis example, over us and over gRPC. */
@NullMarked
package io.rrdma.bench.ratis;

import org.jspecify.annotations.NullMarked;

/** Reactor RDMA as a subject, through each of its two APIs. */
@NullMarked
package io.rrdma.bench.rrdma;

import org.jspecify.annotations.NullMarked;

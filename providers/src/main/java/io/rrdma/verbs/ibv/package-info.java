/** The verbs of the {@code rdma://} engine: libibverbs through the FFM API. */
@NullMarked
package io.rrdma.verbs.ibv;

import org.jspecify.annotations.NullMarked;

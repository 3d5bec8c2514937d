/** rdma-core's {@code ibv_*_pingpong} programs: the same flags, exchange over TCP, and output. */
@NullMarked
package io.rrdma.cli.pingpong;

import org.jspecify.annotations.NullMarked;

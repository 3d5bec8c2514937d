/**
 * The libraries and bare mechanisms that Reactor RDMA is compared with, each at its best settings.
 */
@NullMarked
package io.rrdma.bench.peers;

import org.jspecify.annotations.NullMarked;

/**
 * RDMA verbs, the same on an adapter and in software.
 *
 * <p>Any thread may call, but one queue (a send queue, a receive queue, a completion queue) takes
 * one thread at a time. Close in the verbs order: queue pairs, completion queues, memory regions,
 * protection domains, the device. Closing what is still in use fails with {@link
 * io.rrdma.verbs.RdmaException.Reason#IN_USE}; closing twice does nothing.
 */
@NullMarked
package io.rrdma.verbs;

import org.jspecify.annotations.NullMarked;

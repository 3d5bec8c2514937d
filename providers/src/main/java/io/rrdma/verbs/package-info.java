/**
 * RDMA verbs, the same on an adapter and in software.
 *
 * <p>Any thread may call, but one queue (a send queue, a receive queue, a completion queue) takes
 * one thread at a time. Close in the verbs order: queue pairs, completion queues, memory regions,
 * protection domains, the device. Closing what is still in use fails with {@link
 * io.rrdma.verbs.RdmaException.Reason#IN_USE}; closing twice does nothing.
 *
 * <p>Applications implement only {@link io.rrdma.verbs.QueueAllocator} and the functional
 * interfaces. Later releases may add enum values, transitions, and components of a record: give a
 * switch a default, and read a record through its accessors.
 */
@NullMarked
package io.rrdma.verbs;

import org.jspecify.annotations.NullMarked;

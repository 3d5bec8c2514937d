/** Brings polled queues, closeable values and the library's threads into Reactor. */
@NullMarked
package io.rrdma.reactor.bridge;

import org.jspecify.annotations.NullMarked;

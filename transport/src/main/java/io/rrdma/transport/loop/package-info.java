/** A loop's tasks and timers, for protocols and frameworks that are built on the transport. */
@NullMarked
package io.rrdma.transport.loop;

import org.jspecify.annotations.NullMarked;

/** A loop's turn: completions through the Disruptor ring, tasks, flushes, and sleep. */
@NullMarked
package io.rrdma.transport.poll;

import org.jspecify.annotations.NullMarked;

/** Messages on a queue pair: credits, batching, fragments and reassembly. For a loop's thread. */
@NullMarked
package io.rrdma.transport.flow;

import org.jspecify.annotations.NullMarked;

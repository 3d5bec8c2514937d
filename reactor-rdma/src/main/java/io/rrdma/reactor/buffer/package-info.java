/** Where messages and frames wait on their way to the transport. */
@NullMarked
package io.rrdma.reactor.buffer;

import org.jspecify.annotations.NullMarked;

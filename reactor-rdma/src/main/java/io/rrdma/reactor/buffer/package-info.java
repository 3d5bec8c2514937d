/** The heap buffers in which frames are written, and wait until the transport takes them. */
@NullMarked
package io.rrdma.reactor.buffer;

import org.jspecify.annotations.NullMarked;

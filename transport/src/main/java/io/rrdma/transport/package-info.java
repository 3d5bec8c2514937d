/**
 * The embedded transport: connections that carry messages and one-sided operations. Start at {@link
 * io.rrdma.transport.Transport}.
 *
 * <p>The interfaces here, apart from {@link io.rrdma.transport.ConnectionHandler}, are not for
 * applications to implement. Later releases may add enum values: give a switch a default.
 */
@NullMarked
package io.rrdma.transport;

import org.jspecify.annotations.NullMarked;

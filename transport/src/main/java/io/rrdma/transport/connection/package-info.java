/** One connection's life: opening, turns, heartbeats and closing. */
@NullMarked
package io.rrdma.transport.connection;

import org.jspecify.annotations.NullMarked;

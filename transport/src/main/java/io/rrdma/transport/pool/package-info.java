/** The memory that messages pass through. All of it belongs to one loop. */
@NullMarked
package io.rrdma.transport.pool;

import org.jspecify.annotations.NullMarked;

/** Messages into sends and out of them: credits, frames and fragments. */
@NullMarked
package io.rrdma.transport.flow;

import org.jspecify.annotations.NullMarked;

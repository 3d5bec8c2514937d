/** Gives subscribers what must be closed, and closes it if they have gone. */
@NullMarked
package io.rrdma.reactor.resource;

import org.jspecify.annotations.NullMarked;

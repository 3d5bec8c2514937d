/** Calls at either end: their demand, their messages, and the table of a connection's calls. */
@NullMarked
package io.rrdma.reactor.call;

import org.jspecify.annotations.NullMarked;

/** Keeps a client connected, to one of its addresses or to all, and picks among them. */
@NullMarked
package io.rrdma.reactor.client;

import org.jspecify.annotations.NullMarked;

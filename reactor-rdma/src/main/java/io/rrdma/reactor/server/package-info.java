/** Listens, and admits clients. */
@NullMarked
package io.rrdma.reactor.server;

import org.jspecify.annotations.NullMarked;

/** Connects to one of several addresses, and again after a loss. */
@NullMarked
package io.rrdma.reactor.client;

import org.jspecify.annotations.NullMarked;

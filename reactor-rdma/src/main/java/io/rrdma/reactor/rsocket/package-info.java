/**
 * An RSocket transport on any engine. It needs {@code io.rsocket:rsocket-core}, which the rest of
 * the library does not.
 */
@NullMarked
package io.rrdma.reactor.rsocket;

import org.jspecify.annotations.NullMarked;

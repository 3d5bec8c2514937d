/** An RSocket transport on any engine. */
@NullMarked
package io.rrdma.reactor.rsocket;

import org.jspecify.annotations.NullMarked;

/** A WebFlux application and its WebClient on any engine. */
@NullMarked
package io.rrdma.webflux;

import org.jspecify.annotations.NullMarked;

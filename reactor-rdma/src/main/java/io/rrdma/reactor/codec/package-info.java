/** A route's messages as bytes. */
@NullMarked
package io.rrdma.reactor.codec;

import org.jspecify.annotations.NullMarked;
